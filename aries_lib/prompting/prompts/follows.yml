# Asks a question that is answered with yes or no, and offers a way out.
template: |-
  {examples}{premise}
  Does this give a reason to believe that "{conclusion}"?
  OPTIONS:
  - yes
  - it is not possible to tell
  - no
example: |+
  {premise}
  Does this give a reason to believe that "{conclusion}"?
  {label}

labels: {inference: "yes", conflict: "no", neutral: it is not possible to tell}
