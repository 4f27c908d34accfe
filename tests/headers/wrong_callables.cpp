// Must not compile, whichever of these macros is defined.
#include <memory>
#include <vector>
#include <weft/weft.hpp>

struct World {
  void update();
};

int load();
void spawn_enemy(int kind);
weft::Task<int> script();

void call([[maybe_unused]] weft::TaskGraph& graph, [[maybe_unused]] weft::Scope& scope,
          [[maybe_unused]] std::vector<int>& items) {
  [[maybe_unused]] auto only_moves = [owned = std::unique_ptr<int>()] {};
#if defined(parameter_to_schedule)
  weft::schedule([](int) {}).wait();
#elif defined(arguments_to_async)
  const weft::Future<int> future = weft::async({.name = "enemy"}, spawn_enemy, 7);
#elif defined(parameter_to_blocking)
  weft::blocking([](int) {}).wait();
#elif defined(parameter_to_spawn)
  scope.spawn("enemy", spawn_enemy);
#elif defined(parameter_to_add)
  graph.add("enemy", [](float) {}).always();
#elif defined(result_to_schedule)
  weft::schedule({.name = "load"}, load());
#elif defined(result_to_add)
  graph.add(load());
#elif defined(task_to_schedule)
  weft::schedule(script());
#elif defined(task_to_spawn)
  scope.spawn(script());
#elif defined(member_to_schedule)
  World world;
  weft::schedule(&World::update, &world);
#elif defined(uncopyable_to_async)
  weft::async(only_moves);
#elif defined(function_to_launch)
  const weft::Future<int> future = weft::launch(script);
#elif defined(parameter_to_join)
  weft::join(load, spawn_enemy);
#elif defined(nothing_to_then)
  const weft::Future<int> future = weft::async(load).then(load);
#elif defined(void_to_when)
  graph.add(load).when([] {});
#elif defined(task_to_blocking)
  weft::blocking(script);
#elif defined(nothing_to_for_each)
  weft::parallel_for_each(items, load);
#endif
}
