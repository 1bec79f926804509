# What a new genre costs in labelled text: a parser learns from a growing share of each corpus, afresh or with a head
# start. The head start is a parser of the profile new-genres, so run that first. Its scores are those of no labelling.
structures:
  corpora: [unsc, demosthenes, reviews]
  seeds: [1, 2]
  settings: {finds_units: false, grammar: false, epochs: 3, min_steps: 300}
  systems:
    - &english {task: parse, model: distilbert/distilroberta-base, millions: 43, corpora: [unsc, demosthenes]}
    - &german
      {task: parse, model: FacebookAI/xlm-roberta-base, millions: 85, corpora: [reviews], settings: {frozen_layers: 9}}
    # A head start takes the earlier parser of its own seed, and new-genres has only the first.
    - &english-on {<<: *english, variant: head-start, seeds: [1], settings: {start_from: new-genres}}
    - &german-on {<<: *german, variant: head-start, seeds: [1], settings: {start_from: new-genres, frozen_layers: 9}}

    - {<<: *english, variant: afresh-50, labelled_percent: 50}
    - {<<: *german, variant: afresh-50, labelled_percent: 50}
    - {<<: *english-on, variant: head-start-50, labelled_percent: 50}
    - {<<: *german-on, variant: head-start-50, labelled_percent: 50}

    - {<<: *english, variant: afresh-25, labelled_percent: 25}
    - {<<: *german, variant: afresh-25, labelled_percent: 25}
    - {<<: *english-on, variant: head-start-25, labelled_percent: 25}
    - {<<: *german-on, variant: head-start-25, labelled_percent: 25}

    - {<<: *english, variant: afresh-12, labelled_percent: 12}
    - {<<: *german, variant: afresh-12, labelled_percent: 12}
    - {<<: *english-on, variant: head-start-12, labelled_percent: 12}
    - {<<: *german-on, variant: head-start-12, labelled_percent: 12}

    - {<<: *english, variant: afresh-6, labelled_percent: 6}
    - {<<: *german, variant: afresh-6, labelled_percent: 6}
    - {<<: *english-on, variant: head-start-6, labelled_percent: 6}
    - {<<: *german-on, variant: head-start-6, labelled_percent: 6}

# The parser's cheap rivals, as in cpu, on all its test documents.
audit:
  corpora: [unsc, demosthenes, reviews]
  settings: {train_pairs: 3000, dev_pairs: 1000, test_pairs: 1000000}
  systems:
    - {task: structure, model: tfidf}
