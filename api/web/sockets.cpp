#include "api/web/sockets.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <memory>

#include "pipeline/base/errors.hpp"

namespace camlane::api {
namespace {

bool bind_and_listen(int socket, const addrinfo& address) {
  const int yes = 1;
  const int no = 0;
  // A restart need not wait for the last run's connections to time out, and [::] takes IPv4 too.
  return setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
         (address.ai_family != AF_INET6 ||
          setsockopt(socket, IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no) == 0) &&
         bind(socket, address.ai_addr, address.ai_addrlen) == 0 && listen(socket, SOMAXCONN) == 0;
}

}  // namespace

Descriptor listen_on(const std::string& host, int port) {
  const addrinfo wanted = {.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found);
  if (error != 0) pipeline::fail("{}", error == EAI_SYSTEM ? pipeline::errno_text() : gai_strerror(error));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);
  std::string cause;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    Descriptor listener(socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (listener.get() >= 0 && bind_and_listen(listener.get(), *address)) return listener;
    const bool is_taken = errno == EADDRINUSE;
    cause = pipeline::errno_text();
    // On the name's other address, a second camlane would share the port unnoticed.
    if (is_taken) break;
  }
  pipeline::fail("{}", cause);
}

int port_of(const Descriptor& socket) {
  union {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
  } address = {};
  socklen_t size = sizeof address;
  if (getsockname(socket.get(), &address.any, &size) != 0) pipeline::fail("{}", pipeline::errno_text());
  return ntohs(address.any.sa_family == AF_INET6 ? address.v6.sin6_port : address.v4.sin_port);
}

}  // namespace camlane::api
