// Multiplies the transpose of a sparse matrix by a vector, without building the transpose.
//
//     spmv [FILE.mtx [--reorder]]
//
// A thread takes a row, and scatters its entries into y by column. Which threads meet depends on
// the matrix. --reorder sorts the rows by their first column, which brings those threads together.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

struct Csr {
    int rows;
    const int *starts, *columns;
    const float *values;
};

__global__ void spmv_transposed(Csr a, const float *x, float *y)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= a.rows)
        return;
    for (int k = a.starts[row]; k < a.starts[row + 1]; k++)
        y[a.columns[k]] += a.values[k] * x[row];
}

struct Row {
    float x;                                    // its element of the vector, which moves with it
    std::vector<std::pair<int, float>> entries; // column and value
};

struct Matrix {
    int width = 0;
    std::vector<Row> rows;
};

// Reads the coordinate format of Matrix Market: real, integer or pattern; general or symmetric.
static bool read_matrix(FILE *file, Matrix &matrix)
{
    char line[1025], field[16], symmetry[16];
    if (fscanf(file, "%%%%MatrixMarket matrix coordinate %15s %15s ", field, symmetry) != 2)
        return false;
    bool has_values = strcmp(field, "pattern") != 0, mirrored = strcmp(symmetry, "general") != 0;
    if (strcmp(field, "complex") == 0 || (mirrored && strcmp(symmetry, "symmetric") != 0))
        return false;
    int height = 0, count = 0;
    while (fgets(line, sizeof line, file) && line[0] == '%')
        continue;
    if (sscanf(line, "%d %d %d", &height, &matrix.width, &count) != 3 || height < 1 ||
        matrix.width < 1 || (mirrored && height != matrix.width))
        return false;
    matrix.rows.resize(height);
    for (int row, column; count > 0; count--) {
        float value = 1.0f;
        if (fscanf(file, "%d %d", &row, &column) != 2 ||
            (has_values && fscanf(file, "%f", &value) != 1) || row < 1 || row > height ||
            column < 1 || column > matrix.width)
            return false;
        matrix.rows[row - 1].entries.emplace_back(column - 1, value);
        if (mirrored && row != column)
            matrix.rows[column - 1].entries.emplace_back(row - 1, value);
    }
    return true;
}

// Without a file: a band of three diagonals.
static Matrix band_matrix(int size)
{
    Matrix matrix{size, std::vector<Row>(size)};
    for (int row = 0; row < size; row++)
        for (int column = std::max(row - 1, 0); column <= std::min(row + 1, size - 1); column++)
            matrix.rows[row].entries.emplace_back(column, column == row ? 4.0f : 1.0f);
    return matrix;
}

template <typename T> static T *managed_copy(const std::vector<T> &host)
{
    T *copy;
    cudaMallocManaged(&copy, host.size() * sizeof(T));
    std::copy(host.begin(), host.end(), copy);
    return copy;
}

static bool multiply_and_check(const Matrix &matrix)
{
    std::vector<int> starts{0}, columns;
    std::vector<float> values, x;
    std::vector<double> expected(matrix.width), magnitude(matrix.width);
    for (const Row &row : matrix.rows) {
        for (auto [column, value] : row.entries) {
            columns.push_back(column);
            values.push_back(value);
            expected[column] += value * row.x;
            magnitude[column] += fabs(value * row.x);
        }
        starts.push_back(columns.size());
        x.push_back(row.x);
    }
    Csr a{int(x.size()), managed_copy(starts), managed_copy(columns), managed_copy(values)};
    float *y = managed_copy(std::vector<float>(matrix.width));

    spmv_transposed<<<(a.rows + 127) / 128, 128>>>(a, managed_copy(x), y);
    if (cudaDeviceSynchronize() != cudaSuccess)
        return false;

    int wrong = 0;
    for (int column = 0; column < matrix.width; column++)
        wrong += !(fabs(y[column] - expected[column]) <= 1e-4 * magnitude[column]);
    printf("%d x %d, %zu entries: %d sums are wrong\n", a.rows, matrix.width, values.size(), wrong);
    return wrong == 0;
}

int main(int argc, char **argv)
{
    bool reorder = argc == 3 && strcmp(argv[2], "--reorder") == 0;
    FILE *file = argc == 2 + reorder ? fopen(argv[1], "r") : nullptr;
    Matrix matrix = argc == 1 ? band_matrix(256) : Matrix();
    if (argc > 1 && (!file || !read_matrix(file, matrix))) {
        fputs("usage: spmv [FILE.mtx [--reorder]], with a real matrix in coordinate format\n",
              stderr);
        return 2;
    }
    if (file)
        fclose(file);
    for (size_t i = 0; i < matrix.rows.size(); i++) {
        matrix.rows[i].x = 1 + i % 7;
        std::sort(matrix.rows[i].entries.begin(), matrix.rows[i].entries.end());
    }
    if (reorder)
        std::sort(matrix.rows.begin(), matrix.rows.end(),
                  [](const Row &a, const Row &b) { return a.entries < b.entries; });

    bool ok = multiply_and_check(matrix);
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
