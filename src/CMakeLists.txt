find_package(Threads REQUIRED)

twite_add_kernels(kernel_objects FLOAT fft/kernels/kernels.c fft/q15/kernels.c fft/scrambled/kernels.c
                  image/kernels/features.c image/kernels/pointwise.c image/kernels/rolling.c
                  image/kernels/separable.c measure/roofline/chain_kernels.c
                  spectrometer/convert_kernels.c spectrometer/expand_kernels.c
                  spectrometer/filter_kernels.c spectrometer/kernels.c
                  spectrometer/separate_kernels.c spectrometer/voltage_kernels.c
                  DOUBLE fft/kernels/kernels.c measure/roofline/chain_kernels.c)
add_library(twite_objects OBJECT
  core/cpus.c
  core/error.c
  core/fp_mode.c
  core/isa.c
  core/memory.c
  core/pool.c
  core/sized.c
  core/version.c
  fft/column.c
  fft/copy.c
  fft/crew.c
  fft/fft.c
  fft/layout.c
  fft/plan.c
  fft/planner.c
  fft/radices.c
  fft/roots.c
  fft/sweep.c
  fft/kernels/dispatch.c
  fft/lines/bluestein.c
  fft/lines/direct.c
  fft/lines/even_real.c
  fft/lines/line.c
  fft/lines/odd_real.c
  fft/lines/one_lane.c
  fft/lines/six_step.c
  fft/lines/three_pass.c
  fft/lines/tiny.c
  fft/passes/columns.c
  fft/passes/rows.c
  fft/q15/batch.c
  fft/q15/complex.c
  fft/q15/dispatch.c
  fft/q15/matrix.c
  fft/q15/real.c
  fft/q15/transform.c
  fft/scrambled/column.c
  fft/scrambled/dispatch.c
  fft/scrambled/two_pass.c
  image/pipeline.c
  image/plan.c
  image/runner.c
  image/steps.c
  image/view.c
  image/barriers/corners.c
  image/barriers/fourier.c
  image/barriers/hysteresis.c
  image/barriers/line_filter.c
  image/kernels/dispatch.c
  image/stages/conversion.c
  image/stages/rolling.c
  image/stages/separable.c
  image/stages/thinning.c
  image/stages/window.c
  measure/energy/battery.c
  measure/energy/energy.c
  measure/energy/gauge.c
  measure/energy/grace.c
  measure/energy/hwmon.c
  measure/energy/meter.c
  measure/energy/nvml.c
  measure/energy/powercap.c
  measure/energy/region.c
  measure/energy/sysfs.c
  measure/energy/total.c
  measure/roofline/caches.c
  measure/roofline/chain_dispatch.c
  measure/roofline/roofline.c
  measure/roofline/sweep.c
  measure/roofline/trials.c
  offload/check.c
  offload/coherent.c
  offload/device.c
  offload/jobs.c
  offload/kinds.c
  offload/plans.c
  offload/queue.c
  offload/server.c
  offload/spectrometer.c
  spectrometer/backend.c
  spectrometer/bins.c
  spectrometer/channelizer.c
  spectrometer/combiner.c
  spectrometer/dispatch.c
  spectrometer/filter.c
  spectrometer/fixed_power.c
  spectrometer/kurtosis.c
  spectrometer/layout.c
  spectrometer/packed_unit.c
  spectrometer/power.c
  spectrometer/products.c
  spectrometer/remote.c
  spectrometer/ring.c
  spectrometer/scheduler.c
  spectrometer/spectrometer.c
  spectrometer/window.c)

add_library(twite SHARED $<TARGET_OBJECTS:twite_objects> ${kernel_objects})
add_library(twite_static STATIC $<TARGET_OBJECTS:twite_objects> ${kernel_objects})
add_library(twite::twite ALIAS twite)
add_library(twite::static ALIAS twite_static)
set_target_properties(twite PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(twite_static PROPERTIES OUTPUT_NAME twite EXPORT_NAME static)
foreach(library twite twite_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
endforeach()

if(CMAKE_INSTALL_LIBDIR)
  file(RELATIVE_PATH modules ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_source_files_properties(offload/kinds.c PROPERTIES COMPILE_DEFINITIONS TW_MODULES="${modules}/")
endif()

if(TWITE_MPI)
  add_subdirectory(mpi)
endif()
add_library(twite_module OBJECT EXCLUDE_FROM_ALL offload/module.c)
if(TWITE_OPENCL)
  add_subdirectory(offload/opencl)
endif()
if(TWITE_FPGA)
  add_subdirectory(offload/fpga)
endif()

if(NOT TWITE_COMMANDS)
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(COMMAND_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL json-c>=0.15 erfa cairo
                  expat libarchive zlib
                  libpng libjpeg libexif libtiff-4>=4.5 cfitsio)

# Private to the commands.
add_library(twite_jobs STATIC
  formats/child.c
  formats/claims.c
  formats/compressed.c
  formats/html.c
  formats/input_file.c
  formats/interrupt.c
  formats/json.c
  formats/mapped_window.c
  formats/npy.c
  formats/npy_reader.c
  formats/npy_types.c
  formats/number.c
  formats/output_file.c
  formats/spool.c
  formats/table.c
  formats/tar.c
  formats/text.c
  formats/utc.c
  formats/write_queue.c
  formats/image/corner_list.c
  formats/image/fits.c
  formats/image/format.c
  formats/image/jpeg.c
  formats/image/npy_image.c
  formats/image/orientation.c
  formats/image/pixels.c
  formats/image/png.c
  formats/image/pnm.c
  formats/image/reader.c
  formats/image/source.c
  formats/image/tiff.c
  formats/image/tiff_header.c
  formats/image/tiff_samples.c
  formats/image/writer.c
  formats/log/cells.c
  formats/log/columns.c
  formats/log/heading.c
  formats/log/lines.c
  formats/log/names.c
  formats/log/reader.c
  formats/radio/byte_powers.c
  formats/radio/byte_scales.c
  formats/radio/csv_spectra.c
  formats/radio/dada.c
  formats/radio/dada_header.c
  formats/radio/dada_keys.c
  formats/radio/dada_layout.c
  formats/radio/dada_voltages.c
  formats/radio/dropouts.c
  formats/radio/fields.c
  formats/radio/file_names.c
  formats/radio/foreign.c
  formats/radio/guppi.c
  formats/radio/guppi_blocks.c
  formats/radio/guppi_fetch.c
  formats/radio/guppi_header.c
  formats/radio/guppi_places.c
  formats/radio/guppi_walk.c
  formats/radio/interleaved.c
  formats/radio/interleaved_fetch.c
  formats/radio/npy_spectra.c
  formats/radio/packed.c
  formats/radio/packet_times.c
  formats/radio/radio_file.c
  formats/radio/raw.c
  formats/radio/reader.c
  formats/radio/reassembly.c
  formats/radio/recording.c
  formats/radio/sample_check.c
  formats/radio/sdriq.c
  formats/radio/sigmf.c
  formats/radio/sigmf_captures.c
  formats/radio/sigmf_clock.c
  formats/radio/sigmf_meta.c
  formats/radio/sigproc.c
  formats/radio/spectra.c
  formats/radio/split_files.c
  formats/radio/succession.c
  formats/radio/telescopes.c
  formats/radio/vdif.c
  formats/radio/vdif_file.c
  formats/radio/vdif_packet.c
  formats/radio/vdif_sightings.c
  formats/radio/vdif_stream.c
  formats/radio/vdif_survey.c
  formats/radio/wav.c
  formats/radio/wav_chunks.c
  formats/radio/wav_kiwi.c
  plot/axes.c
  plot/bar_figure.c
  plot/canvas.c
  plot/heat_map.c
  plot/overview.c
  plot/power_figure.c
  plot/power_trace.c
  plot/roofline_figure.c
  plot/spectrum_figure.c
  jobs/bench.c
  jobs/bench/device_roofs.c
  jobs/bench/device_timing.c
  jobs/bench/instance.c
  jobs/bench/load.c
  jobs/bench/offload.c
  jobs/bench/published.c
  jobs/bench/report.c
  jobs/bench/scene.c
  jobs/bench/survey.c
  jobs/bench/tables.c
  jobs/bench/timing.c
  jobs/bench/workloads.c
  jobs/channelize.c
  jobs/energy.c
  jobs/energy_log.c
  jobs/feed.c
  jobs/fft.c
  jobs/fixed_noise.c
  jobs/framing.c
  jobs/gain.c
  jobs/gap_filler.c
  jobs/image.c
  jobs/image_output.c
  jobs/image_range.c
  jobs/image_scene.c
  jobs/image_view.c
  jobs/integral.c
  jobs/levels.c
  jobs/metering.c
  jobs/numbered_files.c
  jobs/resolution.c
  jobs/resolution_notes.c
  jobs/roofline.c
  jobs/signal_generator.c
  jobs/spectrum.c
  jobs/subject.c
  jobs/synth.c
  jobs/tones.c
  jobs/voltage_check.c
  jobs/voltage_feed.c)
target_link_libraries(twite_jobs PUBLIC twite_static PkgConfig::COMMAND_LIBRARIES m)
# With these, its loops over every value of a filterbank are vectorised.
set_source_files_properties(jobs/levels.c PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")

# The rank programs are compiled once for each MPI.
set(rank_programs ranks/blocks.c ranks/corners.c ranks/edges.c ranks/grid.c ranks/image.c
    ranks/spectrum.c ranks/stripes.c ranks/team.c ranks/tiles.c)

add_library(twite_cli OBJECT
  cli/console.c
  cli/framing.c
  cli/image.c
  cli/image_steps.c
  cli/meters.c
  cli/options.c
  cli/program.c
  cli/ranks.c
  cli/reading.c
  cli/spectrum.c
  cli/values.c)
target_link_libraries(twite_cli PUBLIC twite_jobs)

add_executable(twite_command
  ${rank_programs}
  ranks/threads.c
  ranks/bench/kernels.c
  ranks/bench/messages.c
  cli/bench.c
  cli/bench_mpi.c
  cli/bench_offload.c
  cli/channelize.c
  cli/devices.c
  cli/energy.c
  cli/energy_report.c
  cli/fft.c
  cli/info.c
  cli/main.c
  cli/roofline.c
  cli/survey.c
  cli/synth.c)
set_target_properties(twite_command PROPERTIES OUTPUT_NAME twite)
target_link_libraries(twite_command PRIVATE twite_cli twite_mpi_static)

if(TWITE_CLUSTER)
  add_executable(twite_cluster_command ${rank_programs} ranks/cluster.c cli/cluster_main.c)
  set_target_properties(twite_cluster_command PROPERTIES OUTPUT_NAME twite-mpi)
  target_link_libraries(twite_cluster_command PRIVATE twite_cli MPI::MPI_C)
endif()
