#!/bin/sh
# Says what this machine has, a fact to a line. $1 is compute-sanitizer, and $2 a folder.

stat -c "has-folder %i %Y" -- "$2"
command -v nvcc >/dev/null && echo has-nvcc
if sanitizer=$(command -v "$1"); then
    echo has-sanitizer
    "$sanitizer" --help | grep -o -e --strip-paths -e --kernel-name
    # Debian's and Ubuntu's does not find its own libraries.
    libraries=/usr/lib/nvidia-cuda-toolkit/compute-sanitizer
    case $sanitizer in
    /usr/bin/* | /bin/*) [ ! -d $libraries ] || echo "has-injection-path $libraries" ;;
    esac
fi

case ${CUDA_VISIBLE_DEVICES-0} in '' | -* | NoDevFiles) exit ;; esac
names=$(nvidia-smi --query-gpu=name --format=csv,noheader) || exit
echo "has-gpu $names"
# The driver makes this when first needed, with a set-uid helper that a traced program cannot use.
[ -e /dev/nvidia-uvm ] || nvidia-modprobe -u -c=0
# Of the GPU that the program will take for device 0.
first=${CUDA_VISIBLE_DEVICES-0}
for choice in "--id=${first%%,*}" ""; do
    nvidia-smi --query-gpu=compute_cap --format=csv,noheader ${choice:+"$choice"} |
        sed -n 's/^\([0-9]*\)\.\([0-9]\)$/has-architecture \1\2/p' | grep . && break
done
