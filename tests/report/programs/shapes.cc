/* Holds objects of two classes and one size, and loses a small block that holds a large table. */
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

namespace geometry
{

struct Shape {
    virtual ~Shape() = default;
    Shape *next = nullptr;
};
struct Circle : Shape {
};
struct Square : Shape {
};

} // namespace geometry

using Table = std::map<std::string, std::map<std::string, std::vector<std::string>>>;

static geometry::Shape *volatile shapes;
static void *volatile passing;

template <typename Kind> static void push()
{
    geometry::Shape *shape = new Kind;
    shape->next = shapes;
    shapes = shape;
}

template <typename Index> static void lose_index()
{
    auto *rows = new std::vector<Index>(1);
    (*rows)[0]["a"]["b"].emplace_back(9 << 20, 'x');
    passing = rows;
    passing = nullptr;
}

int main()
{
    for (int i = 0; i < 30; i++)
        i < 20 ? push<geometry::Circle>() : push<geometry::Square>();
    lose_index<Table>();
}
