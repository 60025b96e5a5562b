// What a generated main() uses to make a kernel's buffers and to report on the launch.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <type_traits>

namespace unrace_launch
{

// The number type that T is made of: itself, or the x of a vector type such as float4.
template <typename T, typename = void> struct Scalar {
    typedef T type;
};
template <typename T> struct Scalar<T, decltype(void(T::x), void(T::y))> {
    typedef decltype(T::x) type;
};

inline void check(cudaError_t status)
{
    if (status != cudaSuccess) {
        fprintf(stderr, "the launch failed: %s\n", cudaGetErrorString(status));
        exit(1);
    }
}

// A struct that is no number stays zero.
template <typename S> void set(S *element, double value, std::true_type)
{
    *element = static_cast<S>(value);
}
template <typename S> void set(S *, double, std::false_type)
{
}

template <typename T> T *from_bytes(size_t count, const void *bytes, size_t size)
{
    if (size != count * sizeof(T)) {
        fprintf(stderr, "a buffer needs %zu bytes, but its file has %zu\n", count * sizeof(T),
                size);
        exit(1);
    }
    void *device = nullptr;
    check(cudaMalloc(&device, size));
    check(cudaMemcpy(device, bytes, size, cudaMemcpyHostToDevice));
    return static_cast<T *>(device);
}

template <typename T, typename Next> T *generate(size_t count, Next next)
{
    typedef typename std::remove_cv<typename Scalar<T>::type>::type S;
    const size_t size = count * sizeof(T);
    S *host = static_cast<S *>(calloc(size + 1, 1));
    if (host == nullptr)
        check(cudaErrorMemoryAllocation);
    for (size_t index = 0; index < size / sizeof(S); index++)
        set(host + index, next(index), std::is_constructible<S, double>());
    T *device = from_bytes<T>(count, host, size);
    free(host);
    return device;
}

template <typename T> T *constant(size_t count, double value)
{
    return generate<T>(count, [=](size_t) { return value; });
}

template <typename T> T *iota(size_t count)
{
    return generate<T>(count, [](size_t index) { return double(index); });
}

// Uniform from `low` up to, but without, `high`.
template <typename T> T *random(size_t count, unsigned long long seed, double low, double high)
{
    const bool whole = std::is_integral<typename Scalar<T>::type>::value;
    return generate<T>(count, [&](size_t) {
        seed = seed * 6364136223846793005ull + 1442695040888963407ull;
        const double step = double((seed ^ seed >> 29) * 0xbf58476d1ce4e5b9ull >> 40) / (1 << 24);
        return low + (whole ? double((long long)(step * (high - low))) : step * (high - low));
    });
}

template <typename T> T *random(size_t count, unsigned long long seed)
{
    typedef typename std::remove_cv<typename Scalar<T>::type>::type S;
    const double high = std::is_same<S, bool>::value ? 2 : std::is_integral<S>::value ? 16 : 1;
    return random<T>(count, seed, 0, high);
}

template <typename T> T *from_numbers(size_t count, const char *text, size_t)
{
    static const char separators[] = ",; \t\r\n\"\xEF\xBB\xBF"; // the last are a byte order mark
    return generate<T>(count, [&](size_t index) {
        const char *start = text + strspn(text, separators);
        const double value = strtod(start, const_cast<char **>(&text));
        if (text != start)
            return value;
        if (*start == '\0')
            fprintf(stderr, "a buffer's file has only %zu numbers\n", index);
        else
            fprintf(stderr, "a buffer's file has '%.*s' where number %zu should be\n",
                    int(strcspn(start, separators)), start, index + 1);
        exit(1);
    });
}

// What the list leaves out is zero.
template <typename T> T *from_list(size_t count, std::initializer_list<T> list)
{
    if (list.size() > count) {
        fprintf(stderr, "a buffer of %zu is given %zu values\n", count, list.size());
        exit(1);
    }
    T *device = constant<T>(count, 0);
    check(cudaMemcpy(device, list.begin(), list.size() * sizeof(T), cudaMemcpyHostToDevice));
    return device;
}

// Rows as a P *: as they lie in memory, or through a table if P is itself a pointer.
template <typename P, typename Row> P *view(Row *first, size_t, std::false_type)
{
    typedef typename std::remove_cv<P>::type Plain;
    static_assert(std::is_same<Plain, Row>::value || std::is_void<Plain>::value ||
                      std::is_same<Plain, typename std::remove_all_extents<Row>::type>::value,
                  "the buffer's rows are not of the parameter's type");
    return reinterpret_cast<P *>(first);
}
template <typename P, typename Row> P *view(Row *first, size_t count, std::true_type)
{
    typedef typename std::remove_pointer<P>::type Inner;
    Inner **table = new Inner *[count];
    for (size_t index = 0; index < count; index++)
        table[index] = view<Inner>(first[index], std::extent<Row>::value, std::is_pointer<Inner>());
    P *device = from_bytes<Inner *>(count, table, count * sizeof *table);
    delete[] table;
    return device;
}

// An array of arrays, which becomes whichever pointer the kernel takes.
template <typename Row> struct Rows {
    Row *first;
    size_t count;

    template <typename P> operator P *() const
    {
        return view<P>(first, count, std::is_pointer<P>());
    }
    Row &operator[](size_t index) const
    {
        return first[index];
    }
    Rows operator+(size_t offset) const
    {
        return Rows{first + offset, count - offset};
    }
};

template <typename Row> Rows<Row> rows(void *elements, size_t count)
{
    return Rows<Row>{static_cast<Row *>(elements), count};
}

// Sets a __device__ or __constant__ variable. An array takes a buffer's contents.
template <typename T>
typename std::enable_if<!std::is_array<T>::value>::type
assign(T &variable, const typename std::remove_cv<T>::type &value)
{
    check(cudaMemcpyToSymbol(variable, &value, sizeof value));
}
template <typename T, size_t N>
void assign(T (&variable)[N], const typename std::remove_all_extents<T>::type *buffer)
{
    check(cudaMemcpyToSymbol(variable, buffer, sizeof variable, 0, cudaMemcpyDeviceToDevice));
}

// A kernel gets much dynamic shared memory only if it asks first.
template <typename... P> void allow_shared(void (*kernel)(P...), size_t bytes)
{
    cudaFuncAttributes attributes;
    check(cudaFuncGetAttributes(&attributes, kernel));
    if (bytes > size_t(attributes.maxDynamicSharedSizeBytes))
        check(
            cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, int(bytes)));
}

template <typename... P> struct Cooperative {
    void (*kernel)(P...);
    dim3 grid, block;
    size_t bytes;

    void operator()(P... arguments) const
    {
        void *addresses[] = {&arguments..., nullptr};
        check(cudaLaunchCooperativeKernel((const void *)kernel, grid, block, addresses, bytes, 0));
    }
};

template <typename... P>
Cooperative<P...> cooperative(void (*kernel)(P...), dim3 grid, dim3 block, size_t bytes = 0)
{
    return Cooperative<P...>{kernel, grid, block, bytes};
}

inline void finish()
{
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
}

// Prints the start of a buffer of plain numbers.
template <typename T> void show(const char *name, const T *device, size_t count, std::true_type)
{
    T first[8];
    const size_t shown = count < 8 ? count : 8;
    check(cudaMemcpy(first, device, shown * sizeof(T), cudaMemcpyDeviceToHost));
    printf("%s:", name);
    for (size_t index = 0; index < shown; index++)
        printf(std::is_integral<T>::value ? " %.0f" : " %.4g", double(first[index]));
    puts(shown < count ? " ..." : "");
}
template <typename T> void show(const char *, const T *, size_t, std::false_type)
{
}
template <typename T> void show(const char *name, const T *device, size_t count)
{
    show(name, device, count, std::is_arithmetic<T>());
}

} // namespace unrace_launch
