import pytest

from faunabench.study.roles import assign_roles

SIX = dict.fromkeys("abcdef")


def test_without_training_or_tuning_everything_is_scored():
    assert assign_roles(SIX | {"a": "train"}, {}, False, 0).scored == list("abcdef")


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("dataset", "tune"), [(SIX, False), ({}, True), (SIX, True)])
def test_a_third_is_scored_and_nothing_learns_from_it(dataset, tune, seed):
    roles = assign_roles(SIX, dataset, tune, seed)
    assert len(roles.scored) == 2
    assert {*roles.trained_on, *roles.tuned_on} == set(SIX) - set(roles.scored)
    assert roles.held_out == (roles.scored if dataset else [])
    assert bool(roles.tuned_on) == tune


def test_metadata_decides():
    given = {"a": "train", "b": "val", "c": "test", "d": None}
    roles = assign_roles(given, given, True, 0)
    assert (roles.trained_on, roles.tuned_on, roles.scored) == (["a", "b", "d"], ["b"], ["c"])


def test_naming_only_the_validation_sequences_scores_the_rest():
    roles = assign_roles({"a": "val", "b": None, "c": None}, {}, True, 0)
    assert (roles.tuned_on, roles.scored) == (["a"], ["b", "c"])


def test_sequences_that_the_dataset_can_spare_are_held_out_of_it():
    roles = assign_roles({"a": None}, SIX, False, 0)
    assert (roles.held_out, roles.trained_on, roles.scored) == (["a"], [], ["a"])


def test_a_lone_sequence_has_every_role():
    roles = assign_roles({"a": None}, {"a": None}, True, 0)
    assert roles.trained_on == roles.tuned_on == roles.scored == ["a"]
