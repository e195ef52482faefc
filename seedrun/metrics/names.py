"""What a metric's name says about it."""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from seedrun.model.direction import Direction

type Role = Literal["result", "counter", "timing", "setting"]


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_HEADLINE = word_set(
    "acc accuracy top1 reward rew return returns success map ap 정확도 准确率 正解率"
)
_HIGHER = _HEADLINE | word_set(
    """accuracies top5 f1 fscore fmeasure auc auroc auprc aucpr roc precision prec recall ar iou
    miou dice bleu sacrebleu chrf meteor cider rouge rouge1 rouge2 rougel rougelsum psnr ssim r2
    rsquared mcc matthews kappa ndcg mrr hits em exact pearson pearsonr spearman spearmanr map50
    sensitivity specificity score win winrate pass rewards silhouette nmi ari likelihood loglik
    점수 精度 精确率 召回率 точность genauigkeit précision precisión exactitud acurácia"""
)
_LOWER = word_set(
    """loss losses error errors err mse rmse mae mape smape msle rmsle nll ppl perplexity wer cer
    eer fid kid lpips ece brier regret bpb bpc bpd crossentropy xent deviance fpr fnr cost crps
    손실 损失 損失 误差 потери ошибка verlust perte pérdida perda"""
)
# Words that leave the direction open, whatever stands beside them.
_UNCLEAR = word_set(
    """neg negative minus gap diff delta drop change ratio reduction decrease improvement std var
    variance anomaly risk toxicity bias z attack forgetting"""
)
_COUNTER_MARKS = word_set("n num number count support")
# These vary with the seed, but describe the training or the estimate and not the model.
_DIAGNOSTICS = word_set("stderr sem grad gnorm scale threshold")
_TIMING = word_set(
    """time times runtime seconds second secs sec ms minutes hours elapsed duration eta took fps
    sps ips wps throughput speed latency memory mem ram vram rss mb gb mib gib mfu flos flops
    gflops tflops remaining timestamp walltime date utilization 시간 时间 耗时 時間 время zeit"""
)
_SETTINGS = word_set(
    """lr lrs learning momentum dropout decay wd size bs alpha beta beta1 beta2 gamma eps epsilon
    temperature warmup hidden dim depth width layers heads interval freq frequency every clip
    sigma mixup l1 l2 k workers threads device gpu gpus cuda batchsize maxlen seq limit shot
    stride kernel channels split fraction 학습률 学习率 学習率"""
)
_COUNTERS = word_set(
    """epoch epochs ep step steps iter iters iteration iterations it itr timestep timesteps batch
    batches episode episodes round rounds fold trial run seed seeds pid rank id idx index version
    port params parameters param samples examples images tokens rows classes features updates
    modules status code line exit progress len length total vocab job task process
    시드 에폭 种子 эпоха"""
)
_SPLITS = {
    **dict.fromkeys(word_set("test testing holdout heldout 테스트 测试 テスト тест"), "test"),
    **dict.fromkeys(
        word_set("val vali valid validation validating dev eval evaluation 검증 验证"), "val"
    ),
    **dict.fromkeys(word_set("train training trn rollout 학습 训练"), "train"),
}
# The best of many evaluations flatters, and a spread or one class is not the result itself.
_ASIDES = word_set("best max min highest lowest std class fold row")
_SUMMARIES = word_set("final average avg mean overall")
_QUALIFIERS = _ASIDES | _SUMMARIES | word_set("result results set performance metric")
# Each tells half of what an F-score does, or is the easier twin of another metric.
_PARTIAL = word_set("precision prec recall sensitivity specificity ar top5 acc5")
# The ranks that `data_rank` gives where nothing says which data a metric is of.
UNSPLIT, UNSPLIT_LOSS = 2, 2.5
# The keys that say, in a record or row, which data its values are of and which metric `value` is.
SPLIT_KEYS = ("split", "phase", "mode", "stage")
METRIC_KEYS = ("metric", "tag", "key", "name")
# The names of a curve's x axis, the finest first.
_STEPS = """step global_step _step total_timesteps num_timesteps timesteps timestep iter iteration
    itr it update episode round epoch ep 에폭 эпоха"""
_STEP_RANKS = {name: rank for rank, name in enumerate(_STEPS.split())}
_WORD = re.compile(r"[^\W_]+")
_R_SQUARED = re.compile(r"(?<![^\W_])r[-_.]sq")


@lru_cache(maxsize=4096)
def normalise(label: str) -> str:
    """`Test acc` is `test_acc`."""
    return "_".join(label.lower().split())


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    name = name.lower()
    return tuple(_WORD.findall(_R_SQUARED.sub("rsq", name) if "sq" in name else name))


def step_rank(name: str) -> int | None:
    """None unless the name is that of a step; the lowest rank makes the best x axis."""
    return _STEP_RANKS.get(name.rpartition("/")[2])


@lru_cache(maxsize=4096)
def split(name: str) -> str | None:
    """`test`, `val` or `train`, if the name says which data it was measured on."""
    found = list(filter(None, map(_SPLITS.get, words(name))))
    # In `eval/test_acc` and `best_val_test_acc`, validation only says when.
    return "test" if found[:1] == ["val"] and "test" in found else next(iter(found), None)


def is_held_out(name: str, patterns: Sequence[str] | None = None) -> bool:
    """`patterns` are a plan's names or globs, which take the place of the name's own words."""
    if patterns is None:
        return split(name) == "test"
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


def is_evaluation(name: str) -> bool:
    """Whether the name is just that of held-out data, as in `Final test: 72.9`."""
    parts = set(words(name))
    is_count = not _COUNTER_MARKS.isdisjoint(parts) or not _SETTINGS.isdisjoint(parts)
    rest = {word for word in parts if not (word in _SPLITS or word.isdigit())}
    is_over = bool(rest & {"over", "on", "of"})
    return split(name) in ("test", "val") and not is_count and (is_over or rest <= _QUALIFIERS)


@lru_cache(maxsize=4096)
def is_measure(name: str) -> bool:
    """Whether the name holds a word that results are known by."""
    return "score" in words(name) or any(map(_leaning, words(name)))


def direction(name: str) -> Direction | None:
    """Which way is better, or None unless that is clear."""
    if role(name) != "result" or not _UNCLEAR.isdisjoint(words(name)):
        return None
    leanings = _leanings(name)
    return next(iter(leanings)) if len(leanings) == 1 else None


def _leanings(name: str) -> frozenset[Direction]:
    # In `reward_model/loss` the last part decides, and in `loss/val` the first.
    for part in reversed(name.split("/")):
        found = {_leaning(word) for word in words(part) if word != "score"}
        if leanings := frozenset(leaning for leaning in found if leaning):
            return leanings
    return frozenset(["higher"] if "score" in words(name) else [])


@lru_cache(maxsize=16384)
def _leaning(word: str) -> Direction | None:
    if word in _HIGHER or word.rstrip("0123456789") in _HIGHER or word.endswith("accuracy"):
        return "higher"
    if word in _LOWER or word.endswith(("loss", "error")):
        return "lower"
    return None


@lru_cache(maxsize=4096)
def role(name: str) -> Role:
    """Unknown names are results."""
    parts = words(name)
    own = words(name.rpartition("/")[2])
    if not _DIAGNOSTICS.isdisjoint(own):
        return "setting"
    if not _COUNTER_MARKS.isdisjoint(own) or name.endswith(("at_epoch", "at_step")):
        return "counter"
    if (own and own[-1] in _TIMING) or name in ("t", "dt", "ts", "data"):
        return "timing"
    if is_measure(name):
        return "result"
    if not _TIMING.isdisjoint(parts) or parts[-2:] in (("per", "s"), ("it", "s")):
        return "timing"
    if not _SETTINGS.isdisjoint(own):
        return "setting"
    is_counter = not _COUNTERS.isdisjoint(own) or name.endswith(("iteration", "epoch"))
    return "counter" if is_counter else "result"


def ranked(names: Iterable[str]) -> list[str]:
    """The results among `names`, by their words alone. `leading.rank` also has the evidence."""

    def prominence(name: str) -> tuple[object, ...]:
        data = data_rank(name, split(name))
        return is_aside(name), int(data), not is_measure(name), kind_rank(name), details(name)

    return sorted((name for name in names if role(name) == "result"), key=prominence)


def is_aside(name: str) -> bool:
    parts = words(name)
    # `test_acc_at_best_val` is chosen by other data, as it should be.
    is_chosen_apart = {"test", "val"} <= {_SPLITS.get(word) for word in parts}
    is_one_fold = any(a == "cv" and b.isdigit() for a, b in pairwise(parts))
    return is_one_fold or not (is_chosen_apart or _ASIDES.isdisjoint(parts))


def data_rank(name: str, data: str | None) -> float:
    """Test comes first and training last. A loss is only a means, so it gives way more easily."""
    is_loss = any(word.endswith("loss") for word in words(name))
    if data == "val":
        return (UNSPLIT + UNSPLIT_LOSS) / 2 if is_loss else 1
    return {"test": 0, "train": 3}.get(data or "", UNSPLIT_LOSS if is_loss else UNSPLIT)


def kind_rank(name: str) -> int:
    parts = set(words(name))
    if not (is_measure(name) or is_evaluation(name)):
        return 3
    if parts & _PARTIAL and "average" not in parts:
        return 2
    if parts & _HEADLINE:
        return 0
    return 1 if direction(name) == "higher" or not is_measure(name) else 3


def details(name: str) -> tuple[bool, bool]:
    """Between equals, a summary comes first, and a name that says no more than the measure."""
    parts = words(name)
    is_plain = all(_leaning(word) or word in _SPLITS or word in _QUALIFIERS for word in parts)
    return _SUMMARIES.isdisjoint(parts), not is_plain
