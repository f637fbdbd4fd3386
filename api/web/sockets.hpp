#pragma once

#include <string>

#include "pipeline/base/descriptors.hpp"

namespace camlane::api {

using pipeline::Descriptor;

/// A non-blocking TCP socket, whose port no other process can share. Port 0 takes any. Throws the cause.
Descriptor listen_on(const std::string& host, int port);
int port_of(const Descriptor& socket);

}  // namespace camlane::api
