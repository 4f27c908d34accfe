#include "check.h"

typedef struct {
  int heights[1000];
  size_t count;
  long total;
} Terrain;

static void grow(void* terrain) { ((Terrain*)terrain)->count += 100; }

static size_t count_heights(void* terrain) { return ((Terrain*)terrain)->count; }

static void raise_heights(size_t begin, size_t end, uint32_t slot, void* terrain) {
  (void)slot;
  for (size_t i = begin; i < end; ++i) ++((Terrain*)terrain)->heights[i];
}

static void add_up(void* context) {
  Terrain* terrain = context;
  for (size_t i = 0; i < terrain->count; ++i) terrain->total += terrain->heights[i];
}

static void runs_and_launches_give_the_serial_result(void) {
  Terrain terrain = {.count = 0};
  Terrain serial = {.count = 0};
  weft_region heights = {0};
  weft_graph* graph = NULL;
  weft_node growing = 0;
  OK(weft_resource_create("heights", &heights.resource));
  OK(weft_graph_create(WEFT_EDGES_DERIVED, &graph));
  OK(weft_graph_add(graph, grow, &terrain, NODE(.name = "grow"), &growing));
  OK(weft_graph_add_parallel(
      graph, 0, 8, raise_heights, &terrain,
      NODE(.after = &growing, .after_count = 1, .writes = &heights, .write_count = 1, .count = count_heights),
      NULL));
  OK(weft_graph_add_parallel(graph, 50, 0, raise_heights, &terrain,
                             NODE(.writes = &heights, .write_count = 1), NULL));
  OK(weft_graph_add(graph, add_up, &terrain, NODE(.name = "sum", .reads = &heights, .read_count = 1), NULL));
  OK(weft_graph_check(graph));
  CHECK(weft_graph_node_status(graph, growing) == WEFT_PENDING);

  for (int i = 0; i < 10; ++i) {
    OK(i < 5 ? weft_graph_run(graph) : weft_graph_launch(graph, NULL, NULL));
    grow(&serial);
    raise_heights(0, serial.count, 0, &serial);
    raise_heights(0, 50, 0, &serial);
    add_up(&serial);
  }
  char* dot = NULL;
  OK(weft_graph_to_dot(graph, &dot));
  CHECK(strstr(dot, "grow") && strstr(dot, "heights"));
  weft_text_free(dot);
  OK(weft_graph_destroy(graph));  // Waits.
  CHECK(terrain.total == serial.total);
  weft_resource_destroy(heights.resource);
}

static void a_failure_reaches_the_run(void) {
  weft_graph* graph = NULL;
  weft_thread_queue* queue = NULL;
  weft_node nodes[3];
  int skipped = 0;
  int always = 0;
  OK(weft_graph_create(WEFT_EDGES_DERIVED, &graph));
  OK(weft_thread_queue_create("main", 0, &queue));
  OK(weft_graph_add(graph, add_one, &skipped, NODE(.cleanup = add_one), &nodes[0]));
  OK(weft_graph_add(graph, fail_for_lack_of_disk, NULL, NODE(.priority = WEFT_PRIORITY_HIGH), &nodes[1]));
  OK(weft_graph_add(graph, add_one, &always,
                    NODE(.flags = WEFT_ALWAYS, .after = nodes, .after_count = 2, .thread = queue),
                    &nodes[2]));
  OK(weft_graph_add_edge(graph, nodes[1], nodes[0]));
  GIVES(weft_graph_run(graph), WEFT_FAILED, "no disk");
  CHECK(weft_graph_node_status(graph, nodes[0]) == WEFT_FAILED);
  OK(weft_graph_node_status(graph, nodes[2]));
  CHECK(skipped == 0 && always == 1);

  weft_thread_queue_destroy(queue);
  CHECK(weft_graph_run(graph) == WEFT_FAILED);
  CHECK(weft_graph_node_status(graph, nodes[2]) == WEFT_CANCELLED);  // It was the queue's.
  OK(weft_graph_clear(graph));
  CHECK(skipped == 1);
  OK(weft_graph_run(graph));
  OK(weft_graph_destroy(graph));
}

static void problems_are_named(void) {
  weft_region poses = {0};
  weft_graph* graph = NULL;
  weft_node animate = 0;
  weft_node draw = 0;
  OK(weft_resource_create("poses", &poses.resource));
  OK(weft_graph_create(WEFT_EDGES_MANUAL, &graph));
  OK(weft_graph_add(graph, do_nothing, NULL, NODE(.name = "animate", .writes = &poses, .write_count = 1),
                    &animate));
  OK(weft_graph_add(graph, do_nothing, NULL, NODE(.name = "draw", .reads = &poses, .read_count = 1), &draw));
  GIVES(weft_graph_check(graph), WEFT_ERROR_GRAPH, "poses");
  OK(weft_graph_add_edge(graph, animate, draw));
  OK(weft_graph_check(graph));
  OK(weft_graph_add_edge(graph, draw, animate));
  GIVES(weft_graph_run(graph), WEFT_FAILED, "animate");
  CHECK(claim_diagnostics(WEFT_DIAGNOSTIC_INVALID_GRAPH) == 1);
  OK(weft_graph_destroy(graph));
  weft_resource_destroy(poses.resource);
}

static void a_running_graph_is_not_changed(void) {
  weft_graph* graph = NULL;
  weft_node node = 0;
  weft_job* gate = start_endless_job();
  weft_job* run = NULL;
  int calls = 0;
  OK(weft_graph_create(WEFT_EDGES_DERIVED, &graph));
  OK(weft_graph_add(graph, add_one, &calls, NULL, &node));
  OK(weft_graph_launch(graph, JOB(.flags = WEFT_ALWAYS, .after = &gate, .after_count = 1), &run));
  GIVES(weft_graph_add(graph, add_one, &calls, NODE(.cleanup = add_one), NULL), WEFT_ERROR_STATE,
        "while it runs");
  GIVES(weft_graph_add_edge(graph, node, node), WEFT_ERROR_STATE, "while it runs");
  GIVES(weft_graph_clear(graph), WEFT_ERROR_STATE, "while it runs");
  OK(weft_graph_cancel(graph));
  weft_job_cancel(gate);
  weft_job_release(gate);
  CHECK(finish(run) == WEFT_CANCELLED && calls == 0);
  OK(weft_graph_clear(graph));
  OK(weft_graph_destroy(graph));
}

static void wait_for_own_graph(void* graph) {
  GIVES(weft_graph_run(graph), WEFT_ERROR_STATE, "its own graph");
  GIVES(weft_graph_destroy(graph), WEFT_ERROR_STATE, "its own graph");
}

static void a_node_cannot_wait_for_its_graph(void) {
  weft_graph* graph = NULL;
  OK(weft_graph_create(WEFT_EDGES_DERIVED, &graph));
  OK(weft_graph_add(graph, wait_for_own_graph, graph, NULL, NULL));
  OK(weft_graph_run(graph));
  OK(weft_graph_destroy(graph));
}

static void stale_and_foreign_nodes_are_refused(void) {
  weft_graph* graphs[2];
  weft_node nodes[2];
  for (int i = 0; i < 2; ++i) {
    OK(weft_graph_create(WEFT_EDGES_DERIVED, &graphs[i]));
    OK(weft_graph_add(graphs[i], do_nothing, NULL, NULL, &nodes[i]));
  }
  GIVES(weft_graph_add_edge(graphs[0], nodes[0], nodes[1]), WEFT_ERROR_ARGUMENT, "`later`");
  GIVES(weft_graph_add_edge(graphs[0], 0, nodes[0]), WEFT_ERROR_ARGUMENT, "`earlier`");
  GIVES(weft_graph_node_status(graphs[0], nodes[0] + 1), WEFT_ERROR_ARGUMENT, "`node`");
  OK(weft_graph_clear(graphs[0]));
  OK(weft_graph_add(graphs[0], do_nothing, NULL, NULL, NULL));
  GIVES(weft_graph_add(graphs[0], do_nothing, NULL, NODE(.after = nodes, .after_count = 1), NULL),
        WEFT_ERROR_ARGUMENT, "cleared");
  for (int i = 0; i < 2; ++i) OK(weft_graph_destroy(graphs[i]));
}

void test_graphs(void) {
  RUN(runs_and_launches_give_the_serial_result);
  RUN(a_failure_reaches_the_run);
  RUN(problems_are_named);
  RUN(a_running_graph_is_not_changed);
  RUN(a_node_cannot_wait_for_its_graph);
  stale_and_foreign_nodes_are_refused();
}
