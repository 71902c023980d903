#include "run/side_by_side.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <future>
#include <mutex>

namespace ttlsim {
namespace {

constexpr std::chrono::milliseconds progress_interval{50};

/// Thrown through a run whose result is no longer wanted.
struct Abandoned {};

/// Hands out indices in order, and keeps the estimated memory of the runs in flight within the budget.
class RunQueue {
public:
    RunQueue(std::size_t count, const std::function<Job(std::size_t)>& job_at, const Workers& workers)
        : count_(count),
          job_at_(job_at),
          workers_(workers),
          shares_(std::clamp<std::size_t>(workers.jobs, 1, count)),
          end_(count) {}

    void run() {
        std::vector<std::future<void>> threads;
        try {
            for (std::atomic<double>& share : shares_)
                threads.push_back(std::async(std::launch::async, [this, &share] { work(share); }));
            for (const std::future<void>& thread : threads) {
                while (thread.wait_for(progress_interval) != std::future_status::ready) report();
            }
        } catch (...) {
            end_ = 0;
            throw;
        }
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    void work(std::atomic<double>& share) {
        for (std::size_t index = next_++; index < end_; index = next_++) {
            Bytes held = 0;
            try {
                const Job job = job_at_(index);
                reserve(held = job.memory);
                job.run([&](double share_done) {
                    if (index >= end_.load(std::memory_order_relaxed)) throw Abandoned{};
                    share.store(share_done, std::memory_order_relaxed);
                });
            } catch (...) {
                fail(index, std::current_exception());
            }
            share = 0;
            ++done_;
            const std::lock_guard lock(mutex_);
            reserved_ -= held;
            room_.notify_all();
        }
    }

    /// Runs before `index` go on, since one of them may fail too and would then be the one to report.
    void fail(std::size_t index, std::exception_ptr failure) {
        const std::lock_guard lock(mutex_);
        if (index >= end_) return;
        end_ = index;
        failure_ = std::move(failure);
    }

    void report() {
        auto done = static_cast<double>(done_);
        for (const std::atomic<double>& share : shares_) done += share;
        if (workers_.progress) workers_.progress(std::min(1.0, done / static_cast<double>(count_)));
    }

    /// Waits until `bytes` fit beside the other runs. A run that is too big for the budget goes alone.
    void reserve(Bytes bytes) {
        std::unique_lock lock(mutex_);
        room_.wait(lock, [&] { return reserved_ == 0 || bytes <= workers_.memory - reserved_; });
        reserved_ += bytes;
    }

    std::size_t count_;
    const std::function<Job(std::size_t)>& job_at_;
    const Workers& workers_;

    std::vector<std::atomic<double>> shares_;  ///< how far each worker's run has come
    std::atomic<std::size_t> next_ = 0;
    std::atomic<std::size_t> done_ = 0;
    std::atomic<std::size_t> end_;  ///< no run from here on is wanted

    std::mutex mutex_;  ///< guards what follows
    std::condition_variable room_;
    Bytes reserved_ = 0;
    std::exception_ptr failure_;
};

}  // namespace

void side_by_side(std::size_t count, const std::function<Job(std::size_t)>& job_at, const Workers& workers) {
    if (count > 1 && workers.jobs > 1) return RunQueue(count, job_at, workers).run();
    for (std::size_t index = 0; index < count; ++index) {
        const auto of_all = [&](double share) {
            workers.progress((static_cast<double>(index) + share) / static_cast<double>(count));
        };
        job_at(index).run(workers.progress ? of_all : Progress{});
    }
}

}  // namespace ttlsim
