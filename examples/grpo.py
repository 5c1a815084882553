"""A few GRPO steps on the CPU with a rubric as the reward. Run it with `make grpo`.

The embedded judge stands in so that no key is needed. This shows the wiring and is too short to
teach the model anything. For real training, name a model as the judge.
"""

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from rubricproof import load_tasks
from rubricproof.rewards.reward import Reward
from rubricproof.rewards.trl import TrlReward

STEPS = 3

tasks = sorted(load_tasks(), key=lambda task: len(task.packet.evidence))[:STEPS]
rows = [
    {
        "task_id": task.task_id,
        "prompt": [
            {"role": "user", "content": f"{task.packet.evidence}\n\n{task.packet.question}"}
        ],
    }
    for task in tasks
]

trainer = GRPOTrainer(
    model="HuggingFaceTB/SmolLM2-135M-Instruct",
    reward_funcs=TrlReward(Reward(tasks, judge="embedded", rubrics="certificate")),
    train_dataset=Dataset.from_list(rows),
    args=GRPOConfig(
        output_dir="runs/grpo",
        use_cpu=True,
        bf16=False,
        model_init_kwargs={"dtype": "float32"},
        max_steps=STEPS,
        num_generations=4,
        per_device_train_batch_size=4,
        max_completion_length=32,
        logging_steps=1,
        save_strategy="no",
    ),
)
trainer.train()

print("Rewards are the embedded judge's estimates.")
for step in trainer.state.log_history[:STEPS]:
    print(
        f"step {step['step']}: reward {step['reward']:.3f}, spread {step['reward_std']:.3f}, "
        f"gradient norm {step['grad_norm']:.2f}"
    )
