import torch
from bags import bag_sums

torch.manual_seed(1)
rows = torch.randint(0, 10, (200_000, 256), device="cuda").float()
bag_of = torch.randint(0, 5000, (len(rows),), device="cuda")
wanted = torch.zeros(5000, 256, device="cuda").index_add(0, bag_of, rows)
torch.testing.assert_close(bag_sums(rows, bag_of, 5000), wanted)
print("PASS")
