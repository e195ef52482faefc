"""Classify scikit-learn's bundled 8×8 digits. The script knows nothing of seedrun."""

import argparse

from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", choices=["logistic", "mlp"], default="logistic")
parser.add_argument("--hidden", type=int, default=64, help="width of the MLP")
parser.add_argument("--alpha", type=float, default=0.1, help="strength of the L2 penalty")
parser.add_argument("--seed", type=int, default=42)
args = parser.parse_args()

images, labels = load_digits(return_X_y=True)
x_train, x_rest, y_train, y_rest = train_test_split(
    images / 16, labels, train_size=0.5, stratify=labels, random_state=args.seed
)
x_val, x_test, y_val, y_test = train_test_split(
    x_rest, y_rest, train_size=0.4, stratify=y_rest, random_state=args.seed
)

if args.model == "mlp":
    model = MLPClassifier(
        (args.hidden,), solver="lbfgs", alpha=args.alpha, max_iter=1000, random_state=args.seed
    )
else:
    model = LogisticRegression(alpha=args.alpha, max_iter=1000)
# On matrices this small, threads only get in each other's way.
with threadpool_limits(1):
    model.fit(x_train, y_train)

print(f"Val acc: {model.score(x_val, y_val):.4f}")
print(f"Test acc: {model.score(x_test, y_test):.4f}")
