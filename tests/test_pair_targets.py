import numpy as np

from biosift.labels.graph import Graph
from biosift.labels.pairs import Pairs
from biosift.labels.sentence import Node, Sentence
from biosift.training.examples import Example
from biosift.training.pair_targets import PairTargets
from builders import SCHEMA


def test_a_false_trigger_gets_pairs_to_reject_and_is_no_target():
    coding, protein = Pairs(SCHEMA), Node(SCHEMA.entities[0], 0, 1, 0, entity="T1")
    example = Example(Sentence([], ["AA", "sits"], [protein]), Graph([protein]), 2, True)
    guesses = np.zeros((2, len(coding.anchored) + 1), dtype=np.float32)
    guesses[1, coding.anchored.index("Expression")] = 0.9
    wanted = PairTargets(coding)([example], guesses, 2)
    assert len(wanted.pairs) > 0
    assert not wanted.answers.any()
    assert not wanted.triggers.any()
