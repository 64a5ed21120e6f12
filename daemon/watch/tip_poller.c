#include "watch/tip_poller.h"

#include "source/mirror.h"

struct TipPoller {
    const Queue *queue;
    GCancellable *cancellable;
    GHashTable *questions; /* by the watch's name */
};

typedef struct {
    TipPoller *poller;
    Json *watch;
    int64_t asked;
    GThread *thread;
    char *commit;
    int is_answered;
    bool is_outdated;
} Question;

static void *ask(void *data)
{
    Question *question = data;
    question->commit =
        remote_tip(json_text(question->watch, "repository"), json_text(question->watch, "branch"),
                   question->poller->cancellable, NULL);
    g_atomic_int_set(&question->is_answered, true);
    queue_wake(question->poller->queue);
    return NULL;
}

static void question_free(void *data)
{
    Question *question = data;
    g_thread_join(question->thread);
    json_object_put(question->watch);
    g_free(question->commit);
    g_free(question);
}

TipPoller *tip_poller_new(const Queue *queue)
{
    TipPoller *poller = g_new(TipPoller, 1);
    *poller = (TipPoller){queue, g_cancellable_new(),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, question_free)};
    return poller;
}

void tip_poller_free(TipPoller *poller)
{
    g_cancellable_cancel(poller->cancellable);
    g_hash_table_unref(poller->questions);
    g_object_unref(poller->cancellable);
    g_free(poller);
}

Tip tip_poller_ask(TipPoller *poller, const Json *watch, int64_t max_age)
{
    const int64_t now = g_get_real_time();
    Question *question = g_hash_table_lookup(poller->questions, json_text(watch, "name"));
    if (question && !g_atomic_int_get(&question->is_answered)) {
        return (Tip){.asked = question->asked};
    }
    if (question && !question->is_outdated && llabs(now - question->asked) < max_age) {
        return (Tip){question->commit, !question->commit, question->asked};
    }
    question = g_new(Question, 1);
    *question = (Question){.poller = poller, .watch = json_clone((Json *)watch), .asked = now};
    question->thread = g_thread_new("poll", ask, question);
    g_hash_table_replace(poller->questions, g_strdup(json_text(watch, "name")), question);
    return (Tip){.asked = now};
}

void tip_poller_forget(TipPoller *poller, const Json *watch)
{
    Question *question = g_hash_table_lookup(poller->questions, json_text(watch, "name"));
    if (question) {
        question->is_outdated = true;
    }
}
