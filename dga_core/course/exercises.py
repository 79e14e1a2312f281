"""The exercises' answers, their likely slips, and a hint for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np

from dga_core.course.forms import Form, fraction, numbers, one_of, percentage, positions, three_digits


@dataclass(frozen=True)
class Exercise:
    """One exercise.

    Attributes
    ----------
    form : callable
        Reads an answer; see `forms`.
    right : any
        The answer. Where the student writes a function, this is a function too.
    hint, lesson : str
        What to say after a wrong answer, and after the right one.
    slips : list of (answer, str)
        Likely wrong answers, each with a hint of its own.
    inputs : list of tuple
        The arguments on which a function is tried. They are chosen so that every likely slip fails on one of them.
    tolerance : float
        How far a number may be from the right one. The default allows for rounding by the computer only.
    also_right : list
        Other answers that are just as right.
    """

    form: Form
    right: Any
    hint: str
    lesson: str
    slips: Sequence[tuple[Any, str]] = ()
    inputs: Sequence[tuple[Any, ...]] = ()
    tolerance: float = 1e-6
    also_right: Sequence[Any] = ()

    @property
    def parameters(self) -> list[str]:
        return list(signature(self.right).parameters)


_FAULT_CODE = one_of("N", "PD", "D1", "D2", "D1+T", "D2+T", "DT", "T1", "T2", "T12", "T3", "?")
_FIVE_SAMPLES = [[9.0, 1, 0, 0, 0], [1, 2, 3, 4, 10], [5, 5, 5, 5, 30], [0, 60, 20, 20, 0], [2, 2, 2, 1, 1]]

EXERCISES = {
    "1.1": Exercise(
        three_digits,
        "202",
        "Work out C2H2/C2H4, CH4/H2 and C2H4/C2H6, and look each one up in its own column of the table.",
        "A first digit of 2 means a low-energy discharge, D1.",
        [("212", "Look at the middle column again: CH4/H2 from 0.1 up to 1 gives 0, and below 0.1 gives 1.")],
    ),
    "1.2": Exercise(
        percentage,
        lambda ppm: 100 * ppm[[1, 3, 4]] / ppm[[1, 3, 4]].sum(),
        "Take CH4, C2H4 and C2H2, at positions 1, 3 and 4, and give each as a percentage of their sum.",
        "Hydrogen and ethane play no part in the triangle.",
        [(lambda ppm: 100 * ppm[[1, 3, 4]] / ppm.sum(), "You divided by all five gases. Use the sum of the three.")],
        [([100.0, 60, 40, 120, 20],), ([7.0, 5, 90, 1, 43],), ([0.0, 30, 8, 10, 0],)],
    ),
    "1.3": Exercise(
        _FAULT_CODE,
        "D1",
        "Try a tiny amount of ethylene, such as 0.001 ppm. Find the three digits in the table, and then the fault.",
        "Acetylene with no ethylene is a discharge, whatever a division by zero does in software.",
        [(slip, "A positive number divided by zero is not 0. It is larger than every limit.") for slip in ("N", "?")],
    ),
    "1.4": Exercise(
        _FAULT_CODE,
        "T3",
        "The three gases are 25 %, 75 % and 0 % of their sum. Find that point in the triangle.",
        "The triangle names a fault for any sample, so first ask whether there is enough gas.",
        [("N", "Look at the diagram again. Does it have a zone for healthy transformers?")],
    ),
    "2.1": Exercise(
        fraction,
        lambda ppm: ppm / ppm.sum(axis=1, keepdims=True),
        "Divide each row by its own total. In `sum`, axis=1 adds along the rows, and keepdims=True keeps the totals "
        "as a column, which NumPy needs in order to match each total with its row.",
        "A sample's shares depend on no other sample.",
        [
            (lambda ppm: ppm / ppm.sum(axis=0), "You added down the columns. A sample is a row, so use axis=1."),
            (lambda ppm: ppm / ppm.sum(), "You divided by the total of all samples. Each row needs its own total."),
        ],
        [([[10.0, 20, 30, 40, 0], [1, 1, 1, 1, 1]],), (_FIVE_SAMPLES,)],
    ),
    "2.2": Exercise(
        one_of("shares", "ratios", "log"),
        "log",
        "Which of the three changes when every gas is multiplied by 100?",
        "Only the amount of gas separates the two samples, and shares and ratios leave it out.",
        [("ratios", "If you multiply two gases by 100, their ratio stays the same.")],
    ),
    "2.3": Exercise(
        fraction,
        lambda counts: np.diag(counts) / counts.sum(axis=1),
        "np.diag(counts) counts the samples of each class that the model got right. Divide each by its row's total.",
        "Recall says how many of the real cases were found.",
        [
            (
                lambda counts: np.diag(counts) / counts.sum(axis=0),
                "You divided by the totals of the columns. A recorded class is a row, so use axis=1.",
            ),
            (
                lambda counts: np.diag(counts) / counts.sum(axis=1, keepdims=True),
                "Leave out keepdims=True this time. The diagonal is a plain list of numbers, and dividing it by a "
                "column gives a whole table.",
            ),
            (
                lambda counts: np.trace(counts) / counts.sum(),
                "That is the accuracy of all classes together. Return one recall for each row.",
            ),
        ],
        [([[8.0, 2], [10, 30]],), ([[5.0, 0, 15], [1, 9, 0], [2, 4, 4]],)],
    ),
    "3.1": Exercise(
        fraction,
        lambda train_groups, test_groups: np.isin(test_groups, train_groups).mean(),
        "Use np.isin to get True or False for each test row. Then divide the number of True values by the number of "
        "test rows.",
        "Run this on every split that you make. It should give 0.",
        [
            (lambda train, test: np.isin(train, test).mean(), "You counted training rows. Count the test rows."),
            (
                lambda train, test: np.isin(np.unique(test), train).mean(),
                "You counted each group once. Count rows: a group with three test rows counts three times.",
            ),
        ],
        [([1, 2, 2, 3], [1, 1, 1, 4, 5]), ([7, 8], [5, 6, 6]), ([1, 2, 3, 3, 9], [3, 2, 2, 4, 4, 4, 4, 6])],
    ),
    "3.2": Exercise(
        percentage,
        85,
        "A quarter of the rows score 100 %, and three quarters score 80 %.",
        "The easy rows raise the score from 80 % to 85 %, although the model is no better.",
        [(90, "There are more ordinary rows than easy ones. Weight each score by its share of the rows.")],
    ),
    "3.3": Exercise(
        one_of("oversample", "split", "test", "tune"),
        ["split", "oversample", "tune", "test"],
        "The test rows are set aside before any other step, and used after all the others. The list has four words.",
        "Tuning and oversampling can come in either order, if both use only the training rows. Tuning makes splits "
        "of its own, so keep copies on one side of those too.",
        [
            (
                ["oversample", "split", "tune", "test"],
                "Copies that are made before the split land on both sides of it.",
            ),
            (["tune", "split", "oversample", "test"], "Tuning before the split uses the rows that you will test on."),
            (["split", "oversample", "test", "tune"], "Tuning after the test chooses a setting by its test score."),
        ],
        also_right=[["split", "tune", "oversample", "test"]],
    ),
    "3.4": Exercise(
        one_of("faults", "rule"),
        "rule",
        "The model is only ever compared with the labels. Where did these labels come from?",
        "A score measures agreement with the labels, so always ask who made them, and how.",
    ),
    "4.1": Exercise(
        numbers,
        0.86,
        "There are two terms. Multiply each r by the larger Q of its two classes, and add the results.",
        "Class A wins both of its pairs, and yet class C can now overtake it.",
        [(1.4, "That is the plain sum of eq. 8. First multiply each r by the larger Q of its pair.")],
    ),
    "4.2": Exercise(
        numbers,
        859,
        "Count three layers: 17 kernels with 4 weights each, 32 units with 17 each, and 6 outputs with 32 each. "
        "Every kernel, unit and output also has one bias.",
        "All of them must be learnt from a few hundred training samples.",
        [
            (804, "You left out the biases. Every kernel, dense unit and output has one."),
            (853, "You left out the biases of the six outputs."),
        ],
    ),
    "4.3": Exercise(
        numbers,
        5,
        "Compare k / d² for the three values of k, and give the k with the largest result.",
        "The choice falls just before the neighbours thin out.",
        [(7, "Eq. 5 divides by an area, so square the distance.")],
    ),
    "4.4": Exercise(
        numbers,
        lambda error: np.log((1 - error) / error) / 2,
        "Divide (1 - error) by the error, with the brackets. Take np.log of the whole result, and divide that by 2.",
        "An error of 0.5 is no better than guessing, so its vote is zero.",
        [
            (lambda error: np.log((1 - error) / error), "You left out the factor of one half."),
            (lambda error: np.log10((1 - error) / error) / 2, "ln is the natural logarithm, which is np.log."),
            (lambda error: np.log(error / (1 - error)) / 2, "The fraction is upside down. The error belongs below."),
        ],
        [(0.1,), (0.35,), (0.5,), (0.8,)],
    ),
    "4.5": Exercise(
        numbers,
        [1.0, 0.9],
        "Add up the activations of each class's own centres. The list has one sum for A and one for B.",
        "Class A wins, although the nearest centre belongs to class B.",
        [([0.5, 0.45], "Those are the means. This layer takes the sums.")],
    ),
    "5.1": Exercise(
        positions,
        lambda p, threshold: np.flatnonzero(p >= threshold),
        "Keep every class that reaches the threshold, however many that is. np.flatnonzero gives the positions at "
        "which a condition is true.",
        "A set grows where the model is unsure.",
        [
            (lambda p, threshold: [p.argmax()], "That is only the likeliest class. Keep all that reach the threshold."),
            (lambda p, threshold: np.flatnonzero(p > threshold), "A class that is exactly at the threshold stays in."),
        ],
        [([0.7, 0.25, 0.05], 0.2), ([0.05, 0.05, 0.9], 0.2), ([0.3, 0.1, 0.25, 0.35], 0.25), ([0.4, 0.3, 0.3], 0.5)],
    ),
    "5.2": Exercise(
        fraction,
        lambda base_rate, recall, false_alarms: 1 / (1 + (1 - base_rate) * false_alarms / (base_rate * recall)),
        "The true alarms are base_rate * recall, and the false ones (1 - base_rate) * false_alarms. Divide the true "
        "alarms by all alarms.",
        "With 2 % faulty, 95 % recall and 10 % false alarms, five alarms in six are false.",
        [(lambda _, recall, __: recall, "That is the chance of an alarm if there is a fault. We need the reverse.")],
        [(0.02, 0.95, 0.1), (0.5, 0.6, 0.3), (0.9, 0.8, 0.25)],
    ),
    "5.3": Exercise(
        fraction,
        0.02,
        "Doing nothing costs 50 times the chance of a fault, on average. When does that equal the cost of inspecting?",
        "The likeliest class and the best action are different things.",
        [(0.5, "One half is right only when an inspection costs half as much as a failure.")],
    ),
    "6.1": Exercise(
        positions,
        lambda centres, sample: ((centres - sample) ** 2).sum(axis=1).argmin(),
        "Subtract the sample from the centres, square, add along axis 1, and take the position of the smallest.",
        "That line is the heart of the classifier.",
        [
            (
                lambda centres, sample: ((centres - sample) ** 2).sum(axis=1).argmax(),
                "That is the farthest centre. `argmin` gives the position of the smallest distance.",
            ),
            (
                lambda centres, sample: np.abs(centres - sample).sum(axis=1).argmin(),
                "For the straight-line distance, square the differences before you add them.",
            ),
        ],
        [
            ([[0.0, 0], [4, 0], [0, 9]], [3.0, 1]),
            ([[1.0, 2], [5, 5], [20, 20]], [1.0, 1]),
            ([[3.0, 0], [9, 9], [-4, 1], [2, 2]], [0.0, 0]),
            ([[2.0, 2, 2], [3, 0, 0], [6, -6, 0], [1, 1, 9]], [0.0, 0, 0]),
        ],
    ),
    "6.2": Exercise(
        one_of("better", "worse", "inconclusive"),
        "inconclusive",
        "Look at both ends of the interval. Are they on the same side of zero?",
        "Report the interval, so that readers can see what is still possible.",
        [("better", "The mean is above zero, but the interval also holds zero and a small loss.")],
    ),
    "6.3": Exercise(
        numbers,
        4800,
        "To halve the width, you need four times as many rows. Here the width must be halved twice.",
        "This is why a small test set cannot show a small gain.",
        [(1200, "Four times as many rows only halve the width, because it falls with the square root.")],
    ),
}
