# A materials-science extractor: materials, operations, numbers and units in English synthesis procedures, and their relations.
tasks: mspt:mlp+relations
select: macro
vectors: none  # Navec is Russian
bilstm:
  char_kernels: [3, 5]
  char_filters: 128
trainer:
  max_epochs: 16
