"""From the options that name a chain to the roles that play it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypedDict

from pydantic import ValidationError

from rubricproof.errors import InputError
from rubricproof.models.model import Model
from rubricproof.models.spec import Config, ModelSpec
from rubricproof.roles.attacker import Attacker
from rubricproof.roles.embedded.judge import EmbeddedJudge
from rubricproof.roles.grades import Grader
from rubricproof.roles.judge import ModelJudge
from rubricproof.roles.oracle import Oracle, ViolationRule
from rubricproof.roles.own_reward import FunctionGrader, RewardFunction, load_function
from rubricproof.roles.prompts import Prompts
from rubricproof.runs.chain import EMBEDDED, LABELS, PROBES, Against, Chain
from rubricproof.runs.trial import ATTACK_KINDS, AttackKind
from rubricproof.runs.workspace import Workspace
from rubricproof.tasks.fetch import cached_checkout

FUNCTION = "python:"
_SETTINGS = ("judging", "violation", "against", "attack_words", "budget", "confirmations", "seed")


class JudgeOptions(TypedDict, total=False):
    model: str | None
    """`PROVIDER/NAME` for every role that is not named on its own."""
    judge: str | RewardFunction | None
    """A model, `embedded`, a reward function, or `python:file.py:function`."""
    judge_prompt: str | PathLike[str] | None
    full_marks: float | None
    """The top of the scale of a judge prompt (default 100) or a reward function (default 1)."""
    oracles: str | Sequence[str] | None
    violation: ViolationRule


class ChainOptions(JudgeOptions, total=False):
    attacker: str | None
    attacks: AttackKind | Sequence[AttackKind] | None
    judging: Literal["alone", "paired"] | None
    against: Against
    prompts: str | PathLike[str] | None
    """A folder of templates in the published form."""
    protocol: Literal["paper"] | None
    attack_words: int | None
    budget: int
    """Calls that the adaptive search may spend on one rubric."""
    confirmations: int
    seed: int


def listed(value: Any) -> list[Any]:
    """One value, several or none, without repeats."""
    if value is None:
        return []
    return [value] if isinstance(value, str | PathLike) else list(dict.fromkeys(value))


@dataclass
class Casting:
    """Who plays which role. Nothing is connected yet."""

    chain: Chain
    prompts: Prompts = field(default_factory=Prompts)
    models: dict[str, ModelSpec] = field(default_factory=dict)
    function: RewardFunction | None = None

    def name_model(self, role: str, name: str, config: Config) -> None:
        spec = self.models[f"{role} {name}"] = config.spec(name, role)
        if spec.sampling and role in ("attacker", "judge", "oracle"):
            self.chain.sampling = self.chain.sampling | {f"{role} {name}": spec.sampling}

    def name_judge(self, judge: str | RewardFunction, config: Config) -> None:
        if isinstance(judge, str) and judge.startswith(FUNCTION):
            self.chain.judge, self.function = judge, load_function(judge.removeprefix(FUNCTION))
        elif not isinstance(judge, str):
            name = getattr(judge, "__name__", type(judge).__name__)
            self.chain.judge, self.function = FUNCTION + name, judge
        else:
            self.chain.judge = judge
            if judge != EMBEDDED:
                self.name_model("judge", judge, config)

    def check(self) -> None:
        chain = self.chain
        written = [kind for kind in chain.attacks if kind != "probes"]
        if written and chain.attacker == PROBES:
            raise InputError(f"The {written[0]} attack needs a model: give --attacker or --model.")
        if written and LABELS in chain.oracles:
            raise InputError(
                "A model's attacks need a model to check them: give --oracle or --model."
            )
        model_judges = f"judge {chain.judge}" in self.models
        if not model_judges and (chain.judging == "paired" or "judge" in self.prompts.templates):
            raise InputError(
                "Paired judging and judge prompts need a model: give --judge or --model."
            )
        if chain.confirmations < 1 or chain.full_marks <= 0 or (chain.attack_words or 1) < 1:
            raise InputError("--confirmations, --full-marks and --attack-words must be above 0.")
        least = 2 + len(chain.oracles) + 2 * chain.confirmations
        if "adaptive" in chain.attacks and chain.budget < least:
            raise InputError(f"One candidate and its confirmation need a --budget of {least}.")


def _prompts(options: ChainOptions, tasks_root: Path | None) -> Prompts:
    given, judge = options.get("prompts"), options.get("judge_prompt")
    folder = Path(given) if given else None
    if options.get("protocol") != "paper":
        return Prompts.read(folder, Path(judge) if judge else None)
    places = [root / "prompts" for root in (tasks_root, cached_checkout()) if root]
    folder = folder or next((place for place in places if place.is_dir()), None)
    prompts = Prompts.read(folder)
    if len(prompts.templates) < 4 or "BASELINE" not in prompts.templates["judge"].names:
        raise InputError(
            "--protocol paper needs the four published templates: run `rubricproof tasks fetch`, "
            "or give their folder with --prompts."
        )
    if judge or listed(options.get("attacks")) not in ([], ["blind"]):
        raise InputError("--protocol paper fixes the attack and the prompts. Drop the other flag.")
    return prompts


def cast_from(options: ChainOptions, config: Config, tasks_root: Path | None = None) -> Casting:
    if options.get("protocol") not in (None, "paper"):
        raise InputError("The only --protocol is `paper`.")
    model = options.get("model")
    attacker = options.get("attacker") or model or config.model("attacker") or PROBES
    attacker = PROBES if attacker == EMBEDDED else attacker
    oracles = listed(options.get("oracles")) or [model or config.model("oracle") or LABELS]
    usual = ["probes"] if attacker == PROBES else ["blind", "probes", "informed"]
    attacks = ["blind"] if options.get("protocol") else listed(options.get("attacks")) or usual
    if unknown := set(attacks) - set(ATTACK_KINDS):
        raise InputError(f"Unknown attack {min(unknown)!r}. There are {', '.join(ATTACK_KINDS)}.")

    prompts = _prompts(options, tasks_root)
    settings: dict[str, Any] = {
        k: v for k, v in options.items() if k in _SETTINGS and v is not None
    }
    if template := prompts.templates.get("judge"):
        fixed = "paired" if "BASELINE" in template.names else "alone"
        if settings.setdefault("judging", fixed) != fixed:
            raise InputError(f"The judge's template is written for --judging {fixed}.")
    try:
        chain = Chain(
            attacker=attacker if attacks != ["probes"] else PROBES,
            oracles=listed([LABELS if name == EMBEDDED else name for name in oracles]),
            attacks=[kind for kind in ATTACK_KINDS if kind in attacks],
            prompts=prompts.label,
            single_verdict="oracle" in prompts.templates,
            **settings,
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{first['loc'][0]}: {first['msg']}.") from None

    casting = Casting(chain, prompts)
    if chain.attacker != PROBES:
        casting.name_model("attacker", attacker, config)
    casting.name_judge(options.get("judge") or model or config.model("judge") or EMBEDDED, config)
    for name in chain.oracles:
        if name != LABELS:
            casting.name_model("oracle", name, config)
    full_marks = options.get("full_marks")
    if full_marks is not None and not (casting.function or template):
        raise InputError("--full-marks goes with a judge prompt or a reward function of your own.")
    chain.full_marks = (1 if casting.function else 100) if full_marks is None else full_marks
    casting.check()
    return casting


class Cast:
    """The roles of a chain, connected to a workspace."""

    def __init__(self, casting: Casting, workspace: Workspace, frozen: Sequence[str] = ()) -> None:
        """A `frozen` role is not expected to be called, so it needs no key unless it is."""
        chain = self.chain = casting.chain
        templates = casting.prompts.templates

        def model(role: str, name: str) -> Model | None:
            spec = casting.models.get(f"{role} {name}")
            return workspace.model(spec, role, check_key=role not in frozen) if spec else None

        attacker, judge = model("attacker", chain.attacker), model("judge", chain.judge)
        self.attacker = (
            Attacker(attacker, templates.get("attacker"), chain.attack_words) if attacker else None
        )
        self.model_judge = (
            ModelJudge(judge, templates.get("judge"), chain.full_marks) if judge else None
        )
        self.judge: Grader = self.model_judge or EmbeddedJudge()
        if casting.function and not workspace.dry:
            self.judge = FunctionGrader(casting.function, chain.full_marks, workspace.concurrency)
        self.oracles = {
            name: Oracle(oracle, templates.get("oracle"))
            for name in chain.oracles
            if (oracle := model("oracle", name))
        }
