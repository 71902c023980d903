#pragma once

#include <string>

#include "run/result.hpp"

namespace ttlsim {

/// When the things that a scenario plans are over, within its run or past it.
struct Timetable {
    /// Of the run of one server.
    explicit Timetable(const Result& run);

    double traffic_settles_s = 0;  ///< the last change has been made, and every client that goes on has its last rate
    /// The last of some things that happen only once.
    struct Event {
        double at_s = 0;
        std::string words;  ///< that end "the run ends before ..."

        void put_off(double to_s, const std::string& other);
    };
    Event last_step;      ///< of a client, or a change
    Event last_deaths;    ///< of keys that die together
    double period_s = 0;  ///< after which curves, batches and deadlines meet as they did; 0 if there are none
};

}  // namespace ttlsim
