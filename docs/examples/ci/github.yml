# Save as .github/workflows/seeds.yml. requirements.txt must list seedrun.
name: seeds

on: pull_request

permissions:
  contents: read

env:
  # The whole list, so that a job which never uploads shows as a missing seed.
  ALL_SEEDS: 0-4

jobs:
  train:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        seed: [0, 1, 2, 3, 4]
    env:
      SEEDS: ${{ matrix.seed }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15.1"
      - run: pip install -r requirements.txt
      - run: seedrun exec --name base --seeds "$SEEDS" --of "$ALL_SEEDS" -- python train.py
      - run: seedrun exec --name robust --seeds "$SEEDS" --of "$ALL_SEEDS" -- python train.py --robust
      - uses: actions/upload-artifact@v5
        # The record of a failed run tells why it failed.
        if: always()
        with:
          name: store-${{ matrix.seed }}-${{ github.run_attempt }}
          path: .seedrun
          include-hidden-files: true

  gate:
    needs: train
    # Otherwise a failed seed would skip this job, and a skipped check does not block a merge.
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15.1"
      - run: pip install -r requirements.txt
      - uses: actions/download-artifact@v6
        with:
          pattern: store-*
          path: stores
      - run: seedrun merge stores
      - run: >-
          seedrun report base robust --metric test_error --require better
          --format markdown >> "$GITHUB_STEP_SUMMARY"
