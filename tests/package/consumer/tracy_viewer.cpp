// Takes the viewer's place as the program ends: connects to the program's own Tracy client over loopback, and
// prints the names of the zones that it is sent, as the stand-in for the client does.
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <common/TracyProtocol.hpp>
#include <common/tracy_lz4.hpp>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <regex>
#include <string>

namespace {

int connect_to_client() {
  const sockaddr_in address{AF_INET, htons(8086), {htonl(INADDR_LOOPBACK)}, {}};
  for (;; usleep(10'000)) {  // Until the client's thread listens.
    const int connection = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
      return connection;
    close(connection);
  }
}

std::string receive(int connection, std::size_t size) {
  std::string bytes(size, '\0');
  if (recv(connection, bytes.data(), size, MSG_WAITALL) != static_cast<ssize_t>(size)) std::abort();
  return bytes;
}

// Frames are compressed, each with those before it as its dictionary.
void receive_frame(int connection, std::string& stream) {
  tracy::lz4sz_t size = 0;
  receive(connection, sizeof size).copy(reinterpret_cast<char*>(&size), sizeof size);
  const std::string packed = receive(connection, size);
  std::string frame(tracy::TargetFrameSize, '\0');
  const int length = tracy::LZ4_decompress_safe_usingDict(packed.data(), frame.data(), static_cast<int>(size),
                                                          tracy::TargetFrameSize, stream.data(),
                                                          static_cast<int>(stream.size()));
  if (length < 0) std::abort();
  stream.append(frame, 0, static_cast<std::size_t>(length));
}

const struct Viewer {
  ~Viewer() {
    const int connection = connect_to_client();
    const std::uint32_t version = tracy::ProtocolVersion;
    send(connection, tracy::HandshakeShibboleth, tracy::HandshakeShibbolethSize, 0);
    send(connection, &version, sizeof version, 0);
    if (receive(connection, 1)[0] != tracy::HandshakeWelcome) std::abort();
    receive(connection, sizeof(tracy::WelcomeMessage));

    std::string stream;
    while (stream.find("last zone") == std::string::npos) receive_frame(connection, stream);
    close(connection);

    const std::regex name("parked job|xxxxxxxx+|last zone");
    for (std::sregex_iterator found(stream.begin(), stream.end(), name), end; found != end; ++found) {
      std::puts(found->str().c_str());
    }
  }
} viewer;

}  // namespace
