"""Rubrics, score formulas, the reference rubrics and rubric file formats."""
