#ifndef UNRACE_DEBUGGER
#define UNRACE_DEBUGGER
// The marks of engine/sim/debug/protocol.h. This goes before each file that has any.
#ifdef __CUDA_ARCH__
extern "C++" {
template <class T> __device__ __noinline__ void unrace_value(const volatile void *, size_t, long)
{
}

template <class T> struct unrace_extent {
    static const size_t size = sizeof(T), count = 1;
};
template <class T> struct unrace_extent<T[]> {
    static const size_t size = sizeof(T), count = 0;
};

// A constant number is copied, since device code may not refer to one of the host's.
template <class T, bool = __is_class(T) || __is_union(T)> struct unrace_constant {
    typedef T type;
};
template <class T> struct unrace_constant<T, true> {
    typedef const T &type;
};
template <class T, size_t N> struct unrace_constant<T[N], false> : unrace_constant<T[N], true> {
};
template <class T> struct unrace_constant<T[], false> : unrace_constant<T[], true> {
};
template <class T> struct unrace_passed : unrace_constant<T, true> {
};
template <class T> struct unrace_passed<T &> : unrace_constant<T, true> {
};
template <class T> struct unrace_passed<T &&> : unrace_constant<T, true> {
};
template <class T> struct unrace_passed<const T &> : unrace_constant<T> {
};

template <class T> __device__ __noinline__ void unrace_object(const T &value)
{
    unrace_value<T>(&reinterpret_cast<const volatile char &>(value), unrace_extent<T>::size,
                    unrace_extent<T>::count);
}

template <class T> __device__ __noinline__ void unrace_show(typename unrace_passed<T>::type value)
{
    unrace_object(value);
}

template <class T> __device__ __noinline__ void unrace_repeat(const T *first, long count)
{
    unrace_value<T[]>(first, sizeof(T), count > 1 ? count : 1);
}
}
#define UNRACE_SITE(mark) asm volatile("pmevent.mask " #mark ";");
// As a loop it starts with a label, so no register that it reads is taken for a temporary.
#define UNRACE_NEVER(mark, ...)                                                                    \
    while (::blockDim.x == 0) {                                                                    \
        UNRACE_SITE(mark)                                                                          \
        __VA_ARGS__;                                                                               \
    }
#else
#define UNRACE_SITE(mark)
#define UNRACE_NEVER(mark, ...)
#endif
#define UNRACE_PROBE(mark, ...)                                                                    \
    UNRACE_NEVER(mark, ::unrace_show<decltype((__VA_ARGS__))>((__VA_ARGS__)))
#define UNRACE_PROBES(mark, first, count) UNRACE_NEVER(mark, ::unrace_repeat(&first, count))
#endif // UNRACE_DEBUGGER
