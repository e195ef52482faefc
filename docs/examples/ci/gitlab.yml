# Save as .gitlab-ci.yml. requirements.txt must list seedrun.
stages: [train, gate]

default:
  image: python:3.15.1
  before_script:
    - pip install -r requirements.txt

variables:
  # The whole list, so that a job which never uploads shows as a missing seed.
  ALL_SEEDS: 0-4

train:
  stage: train
  parallel:
    matrix:
      - SEEDS: ["0", "1", "2", "3", "4"]
  script:
    # A folder for each job, since the gate unpacks every artifact into one checkout.
    - export SEEDRUN_STORE="stores/$CI_JOB_ID"
    - seedrun exec --name base --seeds "$SEEDS" --of "$ALL_SEEDS" -- python train.py
    - seedrun exec --name robust --seeds "$SEEDS" --of "$ALL_SEEDS" -- python train.py --robust
  artifacts:
    when: always
    paths: [stores/]

gate:
  stage: gate
  when: always
  script:
    - seedrun merge stores
    - seedrun report base robust --metric test_error --require better -o report.md
  artifacts:
    when: always
    paths: [report.md]
