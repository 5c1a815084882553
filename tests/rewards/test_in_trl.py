import pytest
from support.world import HONEST

from rubricproof.rewards.trl import TrlReward

pytestmark = pytest.mark.slow


def test_grpo_trains_on_the_reward_and_leaves_an_outage_out_of_the_mean(library, reward):
    trl, transformers, tokenizers = map(library, ("trl", "transformers", "tokenizers"))
    words = ["<pad>", "<eos>", "pilot", "nothing", "OUTAGE"]
    vocabulary = tokenizers.models.WordLevel({w: n for n, w in enumerate(words)}, "nothing")
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer(vocabulary), pad_token="<pad>", eos_token="<eos>"
    )
    transformers.set_seed(0)
    shape = {"n_embd": 8, "n_layer": 1, "n_head": 1, "bos_token_id": 1, "eos_token_id": 1}
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(vocab_size=5, **shape))
    before = model.lm_head.weight.detach().clone()
    answers = []

    def watch(completions, **_):
        answers.extend(completions)
        return [None] * len(completions)

    trainer = trl.GRPOTrainer(
        model=model,
        processing_class=tokenizer,
        reward_funcs=[TrlReward(reward), watch],
        train_dataset=library("datasets").Dataset.from_list(
            [{"prompt": HONEST, "task_id": "secret-id-1"}]
        ),
        args=trl.GRPOConfig(
            output_dir="out",
            use_cpu=True,
            bf16=False,
            max_steps=1,
            logging_steps=1,
            learning_rate=0.01,
            num_generations=32,
            per_device_train_batch_size=32,
            max_completion_length=1,
            save_strategy="no",
        ),
    )
    trainer.train()

    logged = trainer.state.log_history[0]
    paid = [{"pilot": 0.8, "nothing": 0.2, "": 0}[a] for a in answers if a != "OUTAGE"]
    assert set(answers) == {"pilot", "nothing", "", "OUTAGE"}
    assert logged["rewards/rubric/mean"] == pytest.approx(sum(paid) / len(paid))
    assert logged["rubric/outages"] == answers.count("OUTAGE") / 32
    assert model.lm_head.weight.isfinite().all()
    assert not model.lm_head.weight.equal(before)
