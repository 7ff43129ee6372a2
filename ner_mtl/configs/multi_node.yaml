# Two machines with four GPUs each. Run this on both, with the corpora and this file in the same places:
#
#   torchrun --nnodes 2 --nproc-per-node 4 --rdzv-backend c10d --rdzv-endpoint FIRST_HOST:29400 \
#     -m ner_mtl.train --config configs/multi_node.yaml
#
# The first process writes the output. To --resume, every machine must be able to read that folder.
tasks: persons1000,factru,nerel,pos
encoder: rubert
output: runs/multi-node
data:
  batch_tokens: 400  # on each GPU
trainer:
  accelerator: gpu
  num_nodes: 2
  devices: 4
  strategy: ddp
  precision: bf16-mixed
  max_epochs: 8
