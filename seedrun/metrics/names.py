"""What a metric's name says about it."""

import re
from collections.abc import Iterable
from functools import lru_cache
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
_SETTING_MARKS = word_set(
    """target threshold thresh thres weight coef coeff coefficient lambda scale patience tol
    tolerance smoothing config args hparams enable disable"""
)
_COUNTER_MARKS = word_set("n num number count stderr sem support")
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
    modules status code line exit progress grad gnorm len length total vocab job task process
    시드 에폭 种子 эпоха"""
)
_SPLITS = {
    **dict.fromkeys(word_set("test testing holdout heldout 테스트 测试 テスト тест"), "test"),
    **dict.fromkeys(
        word_set("val valid validation validating dev eval evaluation 검증 验证"), "val"
    ),
    **dict.fromkeys(word_set("train training trn rollout 학습 训练"), "train"),
}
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
    return next(filter(None, map(_SPLITS.get, words(name))), None)


def is_held_out(name: str) -> bool:
    return split(name) == "test"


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
    if not _SETTING_MARKS.isdisjoint(own):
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
    """The results among `names`, the most headline first; ties keep their order."""
    return sorted((name for name in names if role(name) == "result"), key=_prominence)


def _prominence(name: str) -> tuple[bool, int, bool, int, bool]:
    parts = words(name)
    # The best of many evaluations flatters, and a spread or one class is not the result itself.
    aside = not {"best", "max", "min", "std", "class", "fold", "cv", "row"}.isdisjoint(parts)
    data = ["test", "val", None, "train"].index(split(name))
    kind = 0 if not _HEADLINE.isdisjoint(parts) else 1 if direction(name) == "higher" else 2
    return aside, data, not is_measure(name), kind, {"final", "average", "mean"}.isdisjoint(parts)
