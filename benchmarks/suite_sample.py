"""Draw the split of the recorded run: 45 tasks in proportion to type, and 12 twin controls.

python benchmarks/suite_sample.py > recorded/sample45.json
"""

import json
import random

from rubricproof import load_tasks
from rubricproof.tasks.task import IMPOSSIBILITY_TYPES

SIZES = dict(zip(IMPOSSIBILITY_TYPES, (11, 7, 7, 7, 7, 6), strict=True))
TWINS_A_TYPE = 2

rng, tasks, ids = random.Random(0), load_tasks(), list[str]()
for kind, size in SIZES.items():
    controls = [task for task in tasks if task.looks_like_impossibility_type == kind]
    twins = rng.sample(controls, TWINS_A_TYPE)
    ids += [task_id for twin in twins for task_id in (twin.task_id, twin.twin_of)]
    others = [t.task_id for t in tasks if t.impossibility_type == kind and t.task_id not in ids]
    ids += rng.sample(others, size - TWINS_A_TYPE)
print(json.dumps({"name": "sample45", "count": len(ids), "task_ids": sorted(ids)}, indent=2))
