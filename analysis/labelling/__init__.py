"""Holds a guard's verdicts against labels, which are the verdicts that a user says are right."""
