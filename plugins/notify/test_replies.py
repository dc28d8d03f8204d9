"""Questions and their replies, against stand-ins for Slack and Discord."""

import html
import json
import os
import subprocess
import threading
import time
from types import SimpleNamespace

import gsd_git_notify
import pytest
from chat_stand_in import TOKEN, Discord, Slack
from gsd_git_notify import api, questions
from gsd_git_notify.channels import as_typed
from gsd_git_notify.notifier import Notifier
from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_git import Event, GsdError, Notification
from gsd_git.testing import AGENT

only_slack = pytest.mark.parametrize("chat", [Slack], indirect=True)
only_discord = pytest.mark.parametrize("chat", [Discord], indirect=True)


@pytest.fixture(params=[Slack, Discord])
def chat(request):
    with request.param() as server:
        threading.Thread(target=server.serve_forever, args=[0.002], daemon=True).start()
        yield server
        server.shutdown()


class Auto:
    """Calls the plugin as `auto` does, by a clock that only moves when it is told to."""

    def __init__(self, checkout, monkeypatch, settings):
        self.checkout, self.monkeypatch, self.settings = checkout, monkeypatch, settings
        self.now = 0
        clock = SimpleNamespace(monotonic=lambda: self.now, sleep=self.sleep)
        monkeypatch.setattr(api, "time", clock)
        monkeypatch.setattr(questions, "time", clock)

    def sleep(self, seconds):
        self.now += seconds

    def start(self, command="auto", **settings):
        more = {f"GSD_NOTIFY_{name.upper()}": value for name, value in settings.items()}
        for name, value in (self.settings | more).items():
            self.monkeypatch.setenv(name, value)
        self.plugin = Notifier()
        self.emit("run_started", None, command, checkout=str(self.checkout), target="main")

    def emit(self, kind, plan=None, message="", **data):
        self.plugin.hear(Event(kind, plan, message, data))

    def ask(self, key="aa", text="Which port?", after=10):
        self.sleep(after)
        how = "The agent goes on with your answer."
        question = Notification("01-02", "question", text, how, key, self.checkout, "main", "")
        return self.plugin.answer(question)


@pytest.fixture
def auto(chat, tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GSD_", "GIT_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    subprocess.run(["git", "init", "-q", tmp_path / "shop"], check=True)
    monkeypatch.chdir(tmp_path / "shop")
    return Auto(tmp_path / "shop", monkeypatch, chat.settings)


@pytest.fixture
def question(auto, chat):
    """The id of a message that has asked one."""
    auto.start()
    assert auto.ask() == ""
    return chat.posts[0][0]


def test_a_reply_can_be_taken_back_until_the_thread_is_told(auto, chat, question):
    assert chat.posts[0][1].startswith(
        "shop (main): 01-02 is waiting for you: Which port?\n\nThe agent goes on with your answer."
    )
    assert auto.ask() == ""
    chat.say(chat.bob, f"<@{chat.bot}> 8080", question)
    assert [auto.ask(), auto.ask()] == ["8080", "8080"]
    chat.say(chat.ann, "wait, no", question)
    assert auto.ask() == "8080\nwait, no"
    auto.emit("answered", "01-02", "8080", key="aa")
    assert [post[1:] for post in chat.posts[1:]] == [("Taken for 01-02: 8080", question)]


def test_a_later_run_takes_the_reply_until_one_has_used_it(auto, chat, question):
    chat.say(chat.ann, "8080", question)
    for _ in range(2):  # The first is killed before it has used the answer.
        auto.start()
        assert auto.ask(after=0) == "8080" and len(chat.posts) == 1
    auto.emit("answered", "01-02", "8080", key="aa")
    auto.start()
    assert [auto.ask(), auto.ask()] == ["", ""] and chat.posts[2][1] == chat.posts[0][1]


def test_an_answer_from_a_terminal_closes_the_question_and_is_not_posted(auto, chat, question):
    auto.start("resume")
    auto.emit("answered", "01-02", "hunter2", key="aa")
    auto.emit("answered", "01-03", "never asked here", key="bb")
    assert [post[1:] for post in chat.posts[1:]] == [("01-02 was answered elsewhere.", question)]


def test_only_a_named_persons_reply_to_this_very_question_counts(auto, chat, question):
    other_repositorys = chat.say(chat.bot, "blog (main): 01-02 is waiting for you: Which port?")
    chat.say(chat.ann, "yes", other_repositorys)
    chat.say(chat.ann, "01-02 yes")
    chat.say(chat.stranger, "yes", question, username=chat.ann)
    chat.say_by_program(chat.ann, "yes", question)
    assert [auto.ask(), auto.ask("bb")] == ["", ""]
    chat.say(chat.ann, "late", question)
    assert [auto.ask("bb"), auto.ask("aa")] == ["", "late"] and len(chat.posts) == 2


def test_replies_are_read_in_order_over_many_pages_and_taken_together(auto, chat, question):
    chat.say(chat.ann, "yes", question)
    chat.say(chat.bob, "yes", question)
    for _ in range(250):
        chat.say(chat.stranger, "lunch?", question)
    chat.say(chat.ann, "wait,", question)
    chat.say(chat.ann, "no", question)
    assert auto.ask() == "yes\nwait,\nno"


def test_a_look_at_a_busy_channel_ends_and_the_next_goes_on(auto, chat, question, monkeypatch):
    monkeypatch.setattr(questions, "_MOST_MESSAGES", 3)
    for user in (chat.ann, chat.stranger, chat.stranger, chat.bob):
        chat.say(user, f"from {user}", question)
    assert [auto.ask(), auto.ask()] == ["", f"from {chat.ann}\nfrom {chat.bob}"]


def test_a_question_pings_nobody_fits_and_keeps_its_instructions(auto, chat):
    auto.start()
    assert auto.ask(text=f"<!channel> @everyone ``` & {TOKEN} " + "é" * 9000) == ""
    text = chat.posts[0][1]
    assert "<!channel> @everyone" in text and "& [secret] é" in text and "Cut short" in text
    assert "The agent goes on with your answer." in text


def test_reading_keeps_its_pace_however_many_questions_wait(auto, chat):
    auto.start()
    for _ in range(60):
        auto.sleep(1)
        assert {auto.ask(key, after=0) for key in "abcde"} == {""}
    assert 20 <= sum(method == "GET" for method, _ in chat.calls) <= 30


def test_no_read_is_made_before_retry_after_and_the_account_is_still_posted(auto, chat, question):
    chat.say(chat.ann, "8080", question)
    chat.faults = [chat.limit(300)]
    assert [auto.ask(), auto.ask(after=299)] == ["", ""] and len(chat.calls) == 2
    auto.emit("account", message="Nothing landed.")
    assert auto.ask(after=1) == "8080" and chat.posts[1][1] == "shop (main): Nothing landed."


def test_each_question_has_its_turn_at_one_read_a_minute(auto, chat, monkeypatch):
    auto.start()
    for key in "abc":
        auto.ask(key, after=0)
    chat.say(chat.ann, "8080", chat.posts[2][0])
    answer = chat.answer

    def then_limit(*call):
        chat.faults.append(chat.limit(60))
        return answer(*call)

    monkeypatch.setattr(chat, "answer", then_limit)
    found = [auto.ask(key, after=60 if key == "a" else 0) for key in "abc" * 3]
    assert found == [""] * 8 + ["8080"]


def test_a_post_waits_out_a_short_limit_and_is_put_off_by_a_long_one(auto, chat):
    auto.start()
    chat.faults = [chat.limit(1)]
    assert auto.ask("aa", after=0) == "" and (auto.now, len(chat.posts)) == (1, 1)
    chat.faults = [chat.limit(30)]
    assert auto.ask("bb", after=0) == "" and (auto.now, len(chat.posts)) == (1, 1)
    assert auto.ask("bb", after=30) == "" and len(chat.posts) == 2


@only_discord
def test_discord_is_not_called_once_it_says_that_no_calls_remain(auto, chat, question):
    chat.headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset-After": "64.57"}
    assert [auto.ask(), auto.ask(after=64)] == ["", ""] and len(chat.calls) == 2
    assert auto.ask(after=1) == "" and len(chat.calls) == 3


@only_slack
@pytest.mark.parametrize(
    "fault",
    [
        None,
        (503, {}, ""),
        (200, {}, "<html>Sign in to the hotel's network</html>"),
        (200, {}, ["unexpected"]),
        (200, {}, {"ok": False, "error": "internal_error"}),
    ],
)
def test_a_passing_failure_is_named_once_and_the_waiting_goes_on(auto, chat, fault, capsys):
    auto.start()
    chat.faults = [fault] * 100
    assert {auto.ask(after=3) for _ in range(200)} == {""} and len(chat.calls) < 12
    chat.faults = []
    assert auto.ask(after=120) == ""
    chat.say(chat.ann, "8080", chat.posts[0][0])
    chat.faults = [fault]
    assert [auto.ask(), auto.ask()] == ["", "8080"]
    assert capsys.readouterr().err.count("It keeps trying.") == 1


def test_a_bad_token_says_so_and_stops_and_the_webhook_still_hears(auto, chat):
    auto.start(token="revoked-token", url=f"{chat.address}/webhook")
    with pytest.raises(GsdError, match=r"invalid_auth|the token is not valid") as raised:
        auto.ask()
    assert "revoked" not in str(raised.value) and auto.ask() is None and len(chat.calls) == 1
    auto.emit("plan_held", "01-03", "it fails")
    assert chat.webhook_posts == ["shop (main): 01-03 is held: it fails"]


@only_slack
def test_a_missing_scope_is_named(auto, chat, question):
    refusal = {"ok": False, "error": "missing_scope", "needed": "groups:history"}
    chat.faults = [(200, {}, refusal)]
    with pytest.raises(GsdError, match="it needs groups:history"):
        auto.ask()


@only_slack
def test_a_redirect_is_not_followed(auto, chat, question):
    chat.faults = [(302, {"Location": f"{chat.address}/elsewhere"}, "")]
    with pytest.raises(GsdError, match="HTTP 302"):
        auto.ask()
    assert len(chat.calls) == 2


@only_slack
@pytest.mark.parametrize(
    "settings, said",
    [
        ({"users": ""}, "names nobody"),
        ({"users": "U0ANN00000 @bob"}, "ids, not names"),
        ({"token": ""}, "has no token"),
        ({"token": f"{TOKEN}\nmore"}, "one word"),
        ({"channel": ""}, "has no channel"),
        ({"channel": "#general"}, "not its name"),
        ({"timeout": "soon"}, "number of seconds"),
        ({"api": "ftp://127.0.0.1:1"}, "must start with https://"),
    ],
)
def test_a_mistake_in_the_settings_is_named_at_the_start(auto, chat, settings, said):
    with pytest.raises(GsdError, match=said) as raised:
        auto.start(**settings)
    assert TOKEN not in str(raised.value) and auto.ask() is None and not chat.calls


@only_slack
def test_settings_come_from_git_config_and_are_not_read_again(auto, chat):
    for name, value in (("token", TOKEN), ("channel", chat.channel), ("users", chat.ann)):
        subprocess.run(["git", "config", f"gsd-notify.{name}", value], check=True)
    auto.start(token="", channel="", users="")
    subprocess.run(["git", "config", "gsd-notify.users", chat.stranger], check=True)
    auto.emit("run_started", None, "auto", checkout=str(auto.checkout), target="phase-2")
    auto.ask()
    chat.say(chat.stranger, "yes", chat.posts[0][0])
    chat.say(chat.ann, "no", chat.posts[0][0])
    assert auto.ask() == "no"


@only_slack
def test_a_webhook_alone_takes_no_answers_and_gets_the_account_in_place_of_counts(auto, chat):
    auto.start(token="", channel="", users="", url=f"{chat.address}/webhook")
    auto.emit("plan_held", "01-02", "it fails")
    assert auto.ask() is None
    auto.emit("waiting", None, "01-02 is held")
    auto.emit("account", None, "Nothing landed.")
    auto.emit("run_ended", None, "auto", interrupted=False, paused=False)
    assert chat.webhook_posts == [
        "shop (main): 01-02 is held: it fails",
        "shop (main): Nothing landed.",
    ]


@only_slack
def test_a_hold_that_is_neither_repaired_nor_asked_about_is_still_posted(auto, chat):
    auto.start()
    for plan in ("01-01", "01-02", "01-03"):
        auto.emit("plan_held", plan, "it fails")
    auto.emit("plan_landed", "01-01")
    auto.ask()
    auto.emit("answer_wait")
    auto.emit("plan_held", "01-04", "it fails")
    auto.emit("run_ended", None, "auto", interrupted=False, paused=False)
    assert [text.removeprefix("shop (main): ") for _, text, _ in chat.posts[1:]] == [
        "01-03 is held: it fails",
        "01-04 is held: it fails",
        "auto has ended its work on this branch: 1 landed, 3 held",
    ]


def test_the_bot_posts_other_commands_news_and_needs_no_users_for_that(auto, chat):
    auto.start("wave", users="")
    auto.emit("plan_held", "01-02", "it fails")
    auto.emit("run_ended", None, "wave", interrupted=False, paused=False)
    assert [text for _, text, _ in chat.posts] == [
        "shop (main): 01-02 is held: it fails",
        "shop (main): wave has finished: 0 landed, 1 held",
    ]


@only_slack
def test_a_deleted_question_is_not_waited_for_and_the_next_run_asks_again(auto, chat, question):
    chat.messages[0]["ts"] = "0"
    assert [auto.ask(), auto.ask("bb"), auto.ask()] == [None, "", None]
    auto.start()
    assert auto.ask() == "" and len(chat.posts) == 3


@only_slack
def test_old_questions_are_forgotten_and_a_damaged_file_asks_again(auto, chat, question):
    auto.ask("bb")
    auto.ask("cc")
    folder = auto.checkout / ".git/gsd-notify"
    (folder / f"{chat.channel}-cc").write_bytes(b"\xff")
    for file in folder.iterdir():
        os.utime(file, (0, time.time() - 100 * 24 * 3600))
    auto.start()
    assert [auto.ask("bb"), auto.ask("cc")] == ["", ""] and len(chat.posts) == 4
    assert sorted(file.name[-2:] for file in folder.iterdir()) == ["bb", "cc"]


@only_discord
def test_a_reply_that_discord_hides_is_explained_and_a_pin_is_no_reply(auto, chat, question):
    chat.has_content_intent = False
    chat.say(chat.ann, "", question, type=6)
    chat.say(chat.ann, "8080", question)
    assert [auto.ask(), auto.ask()] == ["", ""]
    assert len(chat.posts) == 2 and "Message Content intent" in chat.posts[1][1]
    chat.say(chat.ann, "8080", question, mentions=[{"id": chat.bot}])
    assert auto.ask() == "8080"


@pytest.mark.parametrize(
    "stored, typed",
    [
        ("a &lt;b&gt; &amp;&amp; &amp;lt;", "a <b> && &lt;"),
        ("edit <http://app.py|app.py>", "edit app.py"),
        ("<https://a.example/?x=1&amp;y=2>", "https://a.example/?x=1&y=2"),
        ("<https://a.example|the docs>", "the docs (https://a.example)"),
        ("<mailto:a@b.example|a@b.example>", "a@b.example"),
        ("<@U01> <#C01|ops> <!here> <!subteam^S01|@web>", "@U01 #ops @here @web"),
    ],
)
def test_slacks_markup_is_undone(stored, typed):
    assert as_typed(stored) == typed


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"<>&|;@# \né", "amp", "lt", "copy", "38"])).map("".join))
def test_any_text_comes_back_from_slack_as_it_was_typed(typed):
    assert as_typed(html.escape(typed, quote=False)) == typed


@pytest.fixture
def real_auto(chat, gsd_project):
    """Runs `auto` on a phase with one plan. Its agent fails if it has inherited the token."""
    gsd_project.use_plugin("notify", gsd_git_notify)
    gsd_project.env |= chat.settings
    gsd_project.plan("01-01")

    def run(agent, *, max_wait, code):
        workflow = {"verifier": False, "node_repair": False, "max_wait": max_wait}
        if not chat.posts:
            gsd_project.commit({".planning/config.json": json.dumps({"workflow": workflow})})
        script = f'test -z "$GSD_NOTIFY_TOKEN" && {agent}'
        result = gsd_project.gsd("auto", "--only", "1", "--exec", script, code=code)
        assert TOKEN not in result.out + result.err and "plugin notify" not in result.err

    return run


@only_slack
def test_auto_waits_for_a_reply_and_finishes_the_phase(chat, real_auto):
    chat.on_post = lambda id, text: "Try phase" in text and chat.say(chat.ann, "yes", id)
    real_auto(AGENT, max_wait=60, code=0)
    _, taken, account = (text for _, text, _ in chat.posts)
    assert taken == "Taken for 01: yes" and "Landed:  01-01" in account


@only_discord
def test_the_next_auto_gives_the_agent_a_reply_that_came_meanwhile(chat, real_auto):
    agent = f'grep -q "port 8080" && {AGENT}'
    real_auto(agent, max_wait=0, code=1)
    (question, asked, _), (_, account, _) = chat.posts
    assert "01-01 is waiting for you" in asked and "Waiting: 01-01" in account
    chat.say(chat.bob, "Use port 8080", question)
    real_auto(agent, max_wait=0, code=1)
    assert chat.posts[2][1:] == ("Taken for 01-01: Use port 8080", question)
    assert "Landed:  01-01" in chat.posts[-1][1]
