fixed:
  type: starbit
prompts:
  path:
    hint: the directory of the database
  schema:
    default: main
  threads:
    type: int
    default: 4
