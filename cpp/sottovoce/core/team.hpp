// Threads that last for one solver call. A lasting pool, or OpenMP's, would hang a forked child.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "sottovoce/core/denormals.hpp"
#include "sottovoce/core/views.hpp"

namespace sottovoce {

/// Called by a solver on the caller's thread after each iteration. Throw to abandon the fit.
using Monitor = std::function<void(Index iteration, double loss)>;

/// Part `part` of [0, count) cut into `parts` nearly equal ones.
constexpr Range share(Index count, Index parts, Index part) {
  const Index first = count * part / parts;
  return {first, count * (part + 1) / parts - first};
}

/// Results are the same at any size as long as the tasks, and the order in which their results
/// are combined, depend on the data alone.
class Team {
 public:
  explicit Team(Index size) {
    try {
      for (Index worker = 1; worker < size; ++worker) {
        threads_.emplace_back([this, worker] { serve(worker); });
      }
    } catch (...) {
      dismiss();
      throw;
    }
  }
  ~Team() { dismiss(); }
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  Index size() const { return static_cast<Index>(threads_.size()) + 1; }

  /// Calls `work(task, worker)` for every task in [0, tasks), with denormals flushed, and waits.
  /// `worker`, below `size()`, picks scratch memory; worker 0 is the calling thread.
  /// An exception cancels the tasks that have not begun and is rethrown here.
  template <class Work>
  void run(Index tasks, const Work& work) {
    work_ = std::cref(work);
    tasks_ = tasks;
    next_task_ = 0;
    if (tasks > 1 && !threads_.empty()) {
      busy_ = size() - 1;
      announce([&] { ++round_; });
    }
    take_tasks(0);
    await([&] { return busy_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  void serve(Index worker) {
    for (Index seen = 0;; ++seen) {
      await([&] { return round_ != seen || dismissed_; });
      if (dismissed_) return;
      take_tasks(worker);
      announce([&] { --busy_; });
    }
  }

  void take_tasks(Index worker) {
    const FlushDenormals flush;
    try {
      for (Index task = next_task_++; task < tasks_; task = next_task_++) work_(task, worker);
    } catch (...) {
      next_task_ = tasks_;
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
    }
  }

  void dismiss() {
    announce([&] { dismissed_ = true; });
    for (auto& thread : threads_) thread.join();
  }

  template <class Change>
  void announce(const Change& change) {
    const std::scoped_lock lock(mutex_);
    change();
    changed_.notify_all();
  }

  /// Spins first: the gap between two steps of a solver is shorter than a sleeper takes to wake.
  template <class Condition>
  void await(const Condition& ready) {
    using Clock = std::chrono::steady_clock;
    if (ready()) return;
    const auto patience = Clock::now() + std::chrono::microseconds(500);
    while (Clock::now() < patience) {
      if (ready()) return;
      std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    changed_.wait(lock, ready);
  }

  std::vector<std::thread> threads_;
  std::function<void(Index, Index)> work_;
  Index tasks_ = 0;
  std::atomic<Index> next_task_{0};
  std::atomic<Index> round_{0};
  std::atomic<Index> busy_{0};
  std::atomic<bool> dismissed_{false};
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace sottovoce
