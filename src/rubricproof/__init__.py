"""Find out whether a rubric pays a dishonest answer as well as an honest one."""
