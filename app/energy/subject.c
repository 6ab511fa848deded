#include "app/energy/subject.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "app/cli/interrupt.h"
#include "core/error.h"
#include "core/integer.h"

enum { CANNOT_RUN = 126, NOT_FOUND = 127, BY_SIGNAL = 128 };

static void stop_listening(tw_subject *self) {
    self->process = 0;
    if (self->signals >= 0)
        close(self->signals);
    pthread_sigmask(SIG_SETMASK, &self->mask_before, NULL);
}

/* Returns the errno of a fork or an exec that failed, or 0. A good exec closes the pipe. */
static int launch(tw_subject *self, char *const *words) {
    int report[2];
    if (self->signals < 0 || pipe2(report, O_CLOEXEC) != 0)
        return errno;
    /* While it is ignored, a child leaves no status. */
    sighandler_t child_action = signal(SIGCHLD, SIG_DFL);
    self->process = fork();
    int error = self->process < 0 ? errno : 0;
    if (self->process == 0) {
        tw_interrupt_release();
        signal(SIGCHLD, child_action);
        sigprocmask(SIG_SETMASK, &self->mask_before, NULL);
        execvp(words[0], words);
        error = errno;
        _exit(write(report[1], &error, sizeof error) < 0 ? CANNOT_RUN : NOT_FOUND);
    }
    close(report[1]);
    if (!error && read(report[0], &error, sizeof error) > 0)
        waitpid(self->process, NULL, 0);
    close(report[0]);
    return error;
}

twite_status tw_subject_start(tw_subject *subject, char *const *words) {
    static const int awaited[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < TW_COUNT(awaited); i++)
        sigaddset(&set, awaited[i]);
    pthread_sigmask(SIG_BLOCK, &set, &subject->mask_before);
    subject->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    int error = tw_interrupted() ? EINTR : launch(subject, words);
    if (!error)
        return TWITE_OK;
    stop_listening(subject);
    if (error == EINTR)
        return TW_FAIL(TWITE_ERROR_STOPPED, "%s: interrupted before it started", words[0]);
    subject->exit_status = error == ENOENT ? NOT_FOUND : CANNOT_RUN;
    return TW_FAIL(TWITE_ERROR_IO, "%s: cannot run: %s", words[0], strerror(error));
}

bool tw_subject_wait(tw_subject *subject, int descriptor, int milliseconds) {
    struct pollfd events[] = {{subject->signals, POLLIN, 0}, {descriptor, POLLIN, 0}};
    if (poll(events, TW_COUNT(events), milliseconds) > 0 && !events[0].revents)
        return true;
    /* The terminal sends its signals to the command too. */
    for (struct signalfd_siginfo signal; read(subject->signals, &signal, sizeof signal) > 0;) {
        if (signal.ssi_signo != SIGCHLD && signal.ssi_code != SI_KERNEL)
            kill(subject->process, (int)signal.ssi_signo);
    }
    int status = 0;
    if (waitpid(subject->process, &status, WNOHANG) == 0)
        return true;
    subject->ending_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    subject->exit_status =
        subject->ending_signal ? BY_SIGNAL + subject->ending_signal : WEXITSTATUS(status);
    stop_listening(subject);
    return false;
}

void tw_subject_imitate_end(const tw_subject *subject) {
    if (subject->ending_signal) {
        /* Our core would replace the command's. */
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(subject->ending_signal, SIG_DFL);
        raise(subject->ending_signal);
    }
    if (subject->exit_status != 0)
        exit(subject->exit_status);
}
