# --remote and --launcher, against a real sshd and a real one-node Slurm. The tests start their own
# servers on the loopback address, and stop them.

.PHONY: test-remote
test-remote: all | $(BUILD)/packages/remote
	$(PYTEST) tests/remote
