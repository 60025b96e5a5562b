app: src/main.o src/total.o
	nvcc -o $@ $^

%.o: %.cu
	nvcc -O2 -Iinclude -DBLOCK=64 -c -o $@ $<
