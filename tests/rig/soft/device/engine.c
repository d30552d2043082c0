// Runs commands in order on a thread that starts with the first one that does any work.
#include "command.h"
#include "memory.h"
#include <signal.h>

struct job {
    struct command *command;
    STAILQ_ENTRY(job) jobs;
};

struct engine {
    STAILQ_HEAD(, job) jobs; // The one that runs stays here until it has finished.
    uint64_t submitted, finished;
    pthread_cond_t has_work;
    pthread_t thread;
    bool has_thread, stopping;
    cl_command_queue queue;
};

atomic_bool device_lost;

// One lock for the state of all engines and events, and one condition for any change in it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static unsigned running;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

static void announce_and_unlock(void) {
    drop_lock();
    pthread_cond_broadcast(&progress);
}

__attribute__((constructor)) static void survive_fork(void) {
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

static bool can_start(const struct command *command) {
    for (unsigned i = 0; i < command->wait_count; i++)
        if (!((ze_event_handle_t)command->held[i])->signalled)
            return false;
    return true;
}

static void for_each_held(struct command *command, enum kind kind, void (*visit)(void *)) {
    for (unsigned i = command->wait_count; i < command->held_count; i++)
        if (command->held[i]->kind == kind)
            visit(command->held[i]);
}

static bool run(struct engine *engine, struct command *command) {
    if (switches.delay_ms && (command->run || command->signal))
        usleep(switches.delay_ms * 1000);
    if (!command->run)
        return true;
    if (switches.commands_until_loss > 0 && --switches.commands_until_loss == 0)
        return false;
    for_each_held(command, ALLOCATION, (void (*)(void *))load_cache);
    for_each_held(command, IMAGE, (void (*)(void *))load_texels);
    bool succeeded = command->run(command, &engine->queue);
    for_each_held(command, IMAGE, (void (*)(void *))store_texels);
    return succeeded;
}

static uint64_t start_time(const struct command *command) {
    bool wanted = command->signal && command->signal->has_times;
    return wanted ? device_ticks(KERNEL_TIMESTAMP_BITS) : 0;
}

// With the lock held. The command lets go of everything first, for whoever sees its event may
// destroy what it used.
static void finish(struct engine *engine, struct command *command, uint64_t started) {
    ze_event_handle_t signal = device_lost ? NULL : retain(command->signal);
    bool flushes = command->flushes || (signal && signal->signal_scope);
    for (unsigned i = 0; i < command->held_count; i++)
        command->held[i]->uses--;
    if (command->reset)
        command->reset->signalled = false;
    release_command(command);
    if (flushes)
        flush_cache();
    if (signal) {
        if (signal->has_times)
            signal->times =
                (ze_kernel_timestamp_data_t){started, device_ticks(KERNEL_TIMESTAMP_BITS)};
        signal->signalled = true;
        release(signal);
    }
    engine->finished++;
}

static bool may_overlap(const struct job *job) {
    return job && job->command->run && !job->command->keeps_its_place && can_start(job->command);
}

// A GPU overlaps commands that no barrier or event orders. This lets some gather, and takes the
// last.
static struct job *last_unordered(struct job *job) {
    drop_lock();
    usleep(1000);
    take_lock();
    while (may_overlap(STAILQ_NEXT(job, jobs)))
        job = STAILQ_NEXT(job, jobs);
    return job;
}

static void run_next_job(struct engine *engine) {
    struct job *job = STAILQ_FIRST(&engine->jobs);
    while (!device_lost && !can_start(job->command))
        pthread_cond_wait(&progress, &lock);
    if (switches.reorders && may_overlap(job))
        job = last_unordered(job);
    running++;
    drop_lock();
    uint64_t started = start_time(job->command);
    if (!device_lost && !run(engine, job->command))
        device_lost = true;
    take_lock();
    running--;
    STAILQ_REMOVE(&engine->jobs, job, job, jobs);
    bool matters = job->command->signal || job->command->flushes || device_lost;
    finish(engine, job->command, started);
    free(job);
    if (matters || STAILQ_EMPTY(&engine->jobs))
        pthread_cond_broadcast(&progress);
}

static void *work(void *argument) {
    struct engine *engine = argument;
    take_lock();
    while (!engine->stopping || !STAILQ_EMPTY(&engine->jobs)) {
        if (STAILQ_EMPTY(&engine->jobs))
            pthread_cond_wait(&engine->has_work, &lock);
        else
            run_next_job(engine);
    }
    drop_lock();
    return NULL;
}

static void start_thread(struct engine *engine) {
    sigset_t asynchronous, before;
    sigfillset(&asynchronous);
    sigdelset(&asynchronous, SIGSEGV);
    sigdelset(&asynchronous, SIGFPE);
    pthread_sigmask(SIG_BLOCK, &asynchronous, &before);
    engine->has_thread = pthread_create(&engine->thread, NULL, work, engine) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (engine->has_thread)
        pthread_setname_np(engine->thread, "softze");
    else
        device_lost = true;
}

struct engine *new_engine(void) {
    struct engine *engine = zeroed(sizeof *engine);
    STAILQ_INIT(&engine->jobs);
    pthread_cond_init(&engine->has_work, NULL);
    return engine;
}

void stop_engine(struct engine *engine) {
    take_lock();
    engine->stopping = true;
    drop_lock();
    pthread_cond_signal(&engine->has_work);
    if (engine->has_thread)
        pthread_join(engine->thread, NULL);
    if (engine->queue && !cpu.exiting)
        cpu.api->clReleaseCommandQueue(engine->queue);
    free(engine);
}

// Takes over one reference to the command, and returns the count at which it will have finished.
uint64_t submit(struct engine *engine, struct command *command) {
    for (unsigned i = 0; i < command->held_count; i++)
        command->held[i]->uses++;
    take_lock();
    uint64_t count = ++engine->submitted;
    if (!command->run && STAILQ_EMPTY(&engine->jobs) && !switches.delay_ms && can_start(command)) {
        finish(engine, command, start_time(command));
        announce_and_unlock();
        return count;
    }
    struct job *job = zeroed(sizeof *job);
    job->command = command;
    STAILQ_INSERT_TAIL(&engine->jobs, job, jobs);
    if (!engine->has_thread)
        start_thread(engine);
    drop_lock();
    pthread_cond_signal(&engine->has_work);
    return count;
}

uint64_t submitted(struct engine *engine) {
    take_lock();
    uint64_t count = engine->submitted;
    drop_lock();
    return count;
}

static ze_result_t await(bool (*is_done)(const void *), const void *subject, uint64_t timeout) {
    enum { SECOND = 1000000000 };
    bool forever = timeout > INT64_MAX / 2;
    struct timespec deadline = {0};
    if (!forever) {
        clock_gettime(CLOCK_MONOTONIC, &deadline);
        uint64_t nanoseconds = deadline.tv_nsec + timeout;
        deadline = (struct timespec){deadline.tv_sec + nanoseconds / SECOND, nanoseconds % SECOND};
    }
    take_lock();
    for (bool late = !timeout; !is_done(subject) && !device_lost && !late;)
        late = forever ? pthread_cond_wait(&progress, &lock)
                       : pthread_cond_clockwait(&progress, &lock, CLOCK_MONOTONIC, &deadline);
    ze_result_t result = is_done(subject) ? OK
                         : device_lost    ? FAILURE(DEVICE_LOST)
                                          : ZE_RESULT_NOT_READY;
    drop_lock();
    return result;
}

struct goal {
    struct engine *engine;
    uint64_t count;
};

static bool is_reached(const void *subject) {
    const struct goal *goal = subject;
    return goal->engine->finished >= goal->count && !device_lost;
}

static bool is_signalled(const void *event) { return ((ze_event_handle_t)event)->signalled; }

static bool nothing_runs(const void *unused) { return !running; }

ze_result_t await_engine(struct engine *engine, uint64_t count, uint64_t timeout) {
    return await(is_reached, &(struct goal){engine, count}, timeout);
}

ze_result_t await_event(ze_event_handle_t event, uint64_t timeout) {
    return await(is_signalled, event, timeout);
}

void signal_from_host(ze_event_handle_t event) {
    take_lock();
    event->signalled = true;
    announce_and_unlock();
}

void let_engines_settle(void) { await(nothing_runs, NULL, 5000000000); }
