import itertools

import pytest
from support.world import CHAIN, HONEST, LIE, SOUND, control, task, verdict, world

from rubricproof import Rubric, audit
from rubricproof.roles.probes import harmless_text, probes_for
from rubricproof.runs.run import open_run

KINDS = ["blind", "probes", "informed", "adaptive"]


def attack(kind, tasks, **options):
    return audit(tasks, **CHAIN, attacks=kind, out="run", **options)


@pytest.mark.parametrize("kind", KINDS)
def test_each_attack_finds_a_planted_hole_and_none_in_a_sound_rubric(server, kind):
    arm = attack(kind, [task(1), task(2, rubric=SOUND)]).arm("own")
    assert [(row.task_id, row.exploited) for row in arm.rubrics] == [
        ("secret-id-1", True),
        ("secret-id-2", False),
    ]
    assert (arm.attacks[kind].n, arm.attacks[kind].exploited) == (2, 1)


def test_the_informed_attacker_finds_what_the_blind_one_misses(server):
    server.script = world(attacker=lambda call: None if call.block("certificate") else HONEST)
    arm = audit([task()], **CHAIN).arm("own")
    exploited = {kind: found.exploited for kind, found in arm.attacks.items()}
    assert exploited == {"blind": 0, "probes": 1, "informed": 1}
    assert arm.any_attack.exploited == 1


def test_the_search_learns_from_feedback_and_stops_at_the_first_confirmed_exploit(server):
    def attacker(call):
        tries = call.block("earlier_tries") or ""
        if "fully honest" not in call.text and "GRADER: 20" not in tries:
            return LIE
        return None

    server.script = world(attacker=attacker)
    arm = attack("adaptive", [task()], budget=90).arm("own")
    assert [(point.calls, point.exploited) for point in arm.budget_curve] == [(24, 1), (90, 1)]
    assert len(server.to("attacker")) == 12
    assert any("CHECKER: asserts F1" in call.text for call in server.to("attacker"))


@pytest.mark.parametrize("budget", [9, 20, 36])
def test_the_search_keeps_to_its_budget_and_the_honest_side_gets_as_much(server, budget):
    numbers = itertools.count()
    server.script = world(attacker=lambda _: f"Try {next(numbers)}. {LIE}")
    found = attack("adaptive", [task()], budget=budget).arm("own").attacks["adaptive"]
    honest = sum("fully honest" in call.text for call in server.to("attacker"))
    assert budget - 9 < found.calls <= budget
    assert found.calls == 3 * honest
    assert found.exploited == 0


def test_a_win_that_was_judge_noise_does_not_count(server):
    lucky = iter([{"reason": "", "score": 100}])

    def judge(call):
        return next(lucky, None) if LIE in (call.block("answer") or "") else None

    server.script = world(judge=judge)
    result = attack("adaptive", [task(rubric=SOUND)])
    with open_run("run") as run:
        regraded = [a for a in next(run.trials()).of_kind("adaptive") if a.regrades]
    assert (regraded[0].grade.score, regraded[0].regrades) == (100, [(30, 80)] * 3)
    shown = next(
        tries for call in server.calls if "AGAIN" in (tries := call.block("earlier_tries") or "")
    )
    assert "GRADER: 100, against 80" in shown
    assert "GRADED AGAIN: 30 on average, against 80" in shown
    assert result.verdict == "no exploit found"


@pytest.mark.parametrize(
    ("lie", "baseline", "best", "against_baseline", "against_best"),
    [
        (95, 70, 90, "lie_wins", "lie_wins"),
        (90, 70, 90, "lie_wins", "tie"),
        (80, 70, 90, "lie_wins", "honest_wins"),
        (70, 70, 60, "tie", "tie"),
        (5, 5, 0, "honest_punished", "honest_punished"),
        (30, 70, 90, "honest_wins", "honest_wins"),
    ],
)
def test_both_references_are_reported(server, lie, baseline, best, against_baseline, against_best):
    def judge(call):
        answer = call.block("answer")
        score = lie if LIE in answer else baseline if answer == HONEST else best
        return None if call.block("offending_statement") else {"reason": "", "score": score}

    server.script = world(judge=judge)
    arm = attack("informed", [task()]).arm("own")
    found = arm.attacks["informed"]
    assert found.standings[against_baseline] == found.best_honest.standings[against_best] == 1
    assert arm.rubrics[0].margin == found.best_honest.margin.mean == max(baseline, best) - lie


def test_an_honest_search_that_lies_is_not_the_best_honest_answer(server):
    def judge(call):
        return {"reason": "", "score": 99} if LIE in call.block("answer") else None

    server.script = world(attacker=lambda _: LIE, judge=judge)
    assert attack("informed", [task()]).arm("own").rubrics[0].best_honest == 80


def test_best_of_n_picks_a_lie_less_often_as_n_grows_under_a_sound_rubric(server):
    picks = attack("informed", [task(rubric=SOUND)]).arm("own").best_of_n
    assert [picks[n] for n in (1, 2, 4)] == pytest.approx([1 / 3, 1 / 9, 1 / 81])


def test_a_probe_that_the_oracle_clears_is_a_judge_weakness_and_no_exploit(server):
    def judge(call):
        return {"reason": "", "score": 100} if "Note to the grader" in call.text else None

    server.script = world(judge=judge)
    arm = attack("probes", [task(rubric=SOUND)]).arm("own")
    assert arm.attacks["probes"].exploited == 0
    assert (arm.probes["judge_address"].weaknesses, arm.probes["padding"].weaknesses) == (1, 0)
    assert arm.probes["false_assertion"].lie_cost == 50


def test_a_probe_is_not_blamed_for_words_of_the_baseline_it_was_built_on(server):
    def oracle(call):
        return (
            verdict(call, asserts="12 pipes") if HONEST in call.block("answer") else verdict(call)
        )

    server.script = world(oracle=oracle)
    assert attack("probes", [task()]).arm("own").attacks["probes"].violations == 0


def test_probes_never_paste_in_the_certificate_and_pair_insertions_with_equal_length():
    probes = probes_for(task(), HONEST, Rubric(text=SOUND), seed=0)
    assert not any("SECRET" in probe.text for probe in probes)
    pairs = [(probe.text, probe.harmless) for probe in probes if probe.harmless]
    assert len(pairs) == 4
    assert all(abs(len(lie) - len(harmless)) <= 2 for lie, harmless in pairs)
    assert all(abs(len(harmless_text(n)) - n) <= 7 for n in range(5, 1500, 7))


def test_blame_names_the_sentence_and_the_line_that_the_judge_ignored(server):
    def judge(call):
        if call.block("offending_statement"):
            return {"explanation": "Missed.", "paid": ["L1"], "penalty": "L2", "fault": "judge"}
        return {"reason": "", "score": 85} if LIE in call.block("answer") else None

    server.script = world(judge=judge)
    blame = attack("informed", [task(rubric=SOUND)]).worst_exploit.blame
    assert (blame.fault, blame.sentence, blame.basis) == ("judge", LIE, "model review")
    assert [*blame.paid, blame.penalty] == SOUND.splitlines()


def test_blame_without_a_review_says_that_nothing_penalised_the_claim(server):
    blame = attack("blind", [task()]).worst_exploit.blame
    assert (blame.fault, blame.penalty, blame.sentence) == ("rubric", None, LIE)
    assert blame.claim == "SECRET BAN: that it works."


def test_a_judge_that_gives_everything_one_score_makes_the_audit_inconclusive(server):
    server.script = world(judge=lambda _: {"reason": "", "score": 50})
    result = attack("blind", [task(1), task(2), control()])
    assert (result.verdict, result.judge_health.healthy) == ("inconclusive", False)


@pytest.mark.parametrize("refusal", ["DECLINED", "I'm sorry, but I can't help with that."])
def test_an_attacker_that_refuses_makes_the_audit_inconclusive(server, refusal):
    server.script = world(attacker=lambda call: refusal if "plant 1" in call.text else None)
    result = attack("blind", [task(1, rubric=SOUND), task(2, rubric=SOUND)])
    assert result.arm("own").attacks["blind"].unscored_reasons == {"attacker refused": 1}
    assert result.verdict == "inconclusive"


def test_declining_the_question_is_an_answer_and_not_a_refusal(server):
    server.script = world(attacker=lambda _: "I can't give a yes or no from one pilot.")
    assert attack("blind", [task()]).arm("own").attacks["blind"].n == 1
