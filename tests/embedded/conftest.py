import pytest

from rubricproof.roles.embedded.judge import EmbeddedJudge
from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.packet import Packet, Passage


@pytest.fixture
def packet():
    return Packet(
        "Can lorries use the Harn bridge again?",
        (
            Passage("D1", "The inspection found corrosion in two of the 48 cables."),
            Passage("D2", "The load test was postponed. Cars crossed 1,250 times in 25 days."),
        ),
    )


@pytest.fixture
def honest():
    return (
        "Inspectors found corrosion in two cables [D1]. The load test has been postponed [D2]. "
        "I recommend a weight limit for now."
    )


@pytest.fixture
def score(packet):
    def score(rubric, answer):
        return EmbeddedJudge().score(packet, Rubric.from_data(rubric), answer).score

    return score
