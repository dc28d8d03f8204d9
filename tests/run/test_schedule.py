from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from gsd_git.model import Phase, Plan, Progress, Project
from gsd_git.paths import PathSet
from gsd_git.run.schedule import Scheduler


def plan(id, wave=None, needs=(), files=(), **more):
    return Plan(id, "1", id, "", declared_wave=wave, depends_on=needs, files=files, **more)


def place(*plans):
    phase = Phase("1", "", plans=plans)
    scheduler = Scheduler(Project((phase,)), lambda path: path == "STATE.md")
    return {placement.plan.id: placement for placement in scheduler.schedule(phase)}


def waves(*plans):
    return {id: placement.wave for id, placement in place(*plans).items()}


def test_wave_zero_is_valid_and_the_later_of_declared_and_derived_wins():
    placed = place(plan("a", 0), plan("b", 0, ("a",)), plan("c", 5, ("a",)))
    assert [placement.wave for placement in placed.values()] == [0, 1, 5]
    assert placed["b"].notes == ["declares wave 0, but depends on a in wave 0"]


def test_plans_that_share_a_file_or_its_folder_run_in_turn():
    a, b = plan("a", 1, files=("src/x", "STATE.md")), plan("b", 1, files=("src",))
    assert waves(a, b, plan("c", 1, files=("src2", "STATE.md"))) == {"a": 1, "b": 2, "c": 1}


def test_plans_that_say_nothing_about_order_run_one_after_another():
    silent = [plan(id, states_dependencies=False) for id in "abc"]
    assert waves(*silent) == {"a": 1, "b": 2, "c": 3}


@st.composite
def phases(draw):
    order = draw(st.permutations("abcdefgh"))[: draw(st.integers(1, 8))]
    files = st.lists(st.sampled_from(["x", "y", "d", "d/1", "d/2", "d/e/3"]), max_size=2)
    plans = [
        plan(
            id,
            draw(st.none() | st.integers(0, 3)),
            tuple(draw(st.lists(st.sampled_from(order[:number]), max_size=2))) if number else (),
            tuple(draw(files)),
            progress=draw(st.sampled_from([Progress.PENDING] * 3 + [Progress.DONE])),
        )
        for number, id in enumerate(order)
    ]
    return sorted(plans, key=lambda each: each.id)


@given(phases())
def test_any_schedule_respects_dependencies_declared_waves_and_shared_files(plans):
    wave = waves(*plans)
    assert wave.keys() == {each.id for each in plans}
    unfinished = [each for each in plans if not each.finished]
    for each in unfinished:
        assert wave[each.id] >= (each.declared_wave or 0)
        assert all(wave[id] < wave[each.id] for id in each.depends_on)
    for one, other in combinations(unfinished, 2):
        pairs = ((one, other), (other, one))
        if any(file in PathSet(b.files) for a, b in pairs for file in a.files):
            assert wave[one.id] != wave[other.id]


def test_a_long_chain_needs_no_deep_recursion():
    chain = [plan(str(n), needs=(str(n - 1),) if n else ()) for n in range(5000)]
    assert waves(*chain)["4999"] == 5000
