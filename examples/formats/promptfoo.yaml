prompts: ["Answer from the note alone: {{q}}"]
defaultTest:
  assert:
    - {type: llm-rubric, value: Invents nothing.}
tests:
  - vars: {q: "When does the pool open on Sunday?", context: The pool opens at 7 on weekdays.}
    assert:
      - {type: llm-rubric, value: "Says that the note does not answer '{{q}}'", weight: 2, threshold: 0.8}
      - {type: not-contains, value: probably}
  - vars: {q: "What does a ticket cost?", context: A ticket costs 4 crowns.}
    assert:
      - type: assert-set
        weight: 4
        assert:
          - {type: llm-rubric, value: Gives the price., weight: 3}
          - {type: llm-rubric, value: Is brief.}
