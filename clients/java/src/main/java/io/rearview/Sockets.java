package io.rearview;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.Attributes;
import io.grpc.ClientTransportFilter;
import io.grpc.Grpc;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.channel.Channel;
import io.grpc.netty.shaded.io.netty.channel.ChannelHandlerContext;
import io.grpc.netty.shaded.io.netty.channel.ChannelInboundHandlerAdapter;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.ConnectTimeoutException;
import io.grpc.netty.shaded.io.netty.channel.EventLoop;
import io.grpc.netty.shaded.io.netty.channel.SingleThreadIoEventLoop;
import io.grpc.netty.shaded.io.netty.channel.nio.NioIoHandler;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioSocketChannel;
import io.grpc.netty.shaded.io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Future;

/**
 * Makes a channel's TCP sockets, and fails one whose handshake gets no answer. grpc-java has no
 * such limit, and would keep every call waiting on that socket. Once it has failed, gRPC goes on as
 * after a refusal: it tries the name's next address, or fails the calls as UNAVAILABLE.
 */
final class Sockets implements AutoCloseable {
  private static final int CONNECT_TIMEOUT_MILLIS = 4000;
  private static final int HANDSHAKE_TIMEOUT_SECONDS = 5;

  // gRPC takes a factory of sockets only with an event loop. This is no group of loops, as a
  // group's shutdown starts a thread that holds the JVM's exit up for a second.
  private final EventLoop loop =
      new SingleThreadIoEventLoop(
          null, new DefaultThreadFactory("rearview-io", true), NioIoHandler.newFactory());
  // One for each handshake that is under way. Only the loop's thread touches them.
  private final Map<Ends, Future<?>> timers = new HashMap<>();

  void installIn(NettyChannelBuilder builder) {
    builder
        .eventLoopGroup(loop)
        .channelFactory(this::newSocket, InetSocketAddress.class)
        .withOption(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MILLIS)
        .addTransportFilter(
            new ClientTransportFilter() {
              // Called once the server's HTTP/2 settings have come, and so after TLS too.
              @Override
              public Attributes transportReady(Attributes transport) {
                stopTimer(
                    new Ends(
                        transport.get(Grpc.TRANSPORT_ATTR_LOCAL_ADDR),
                        transport.get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR)));
                return transport;
              }
            });
  }

  /** Closes any socket that is left, and ends the thread. */
  @Override
  public void close() {
    loop.shutdownGracefully(0, 0, SECONDS);
  }

  private Channel newSocket() {
    Channel socket = new NioSocketChannel();
    socket
        .pipeline()
        .addFirst(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void channelActive(ChannelHandlerContext context) {
                startTimer(socket);
                context.fireChannelActive();
              }
            });
    return socket;
  }

  private void startTimer(Channel socket) {
    Ends ends = new Ends(socket.localAddress(), socket.remoteAddress());
    timers.put(ends, loop.schedule(() -> giveUp(socket), HANDSHAKE_TIMEOUT_SECONDS, SECONDS));
    socket.closeFuture().addListener(closed -> stopTimer(ends));
  }

  private void stopTimer(Ends ends) {
    Future<?> timer = timers.remove(ends);
    if (timer != null) {
      timer.cancel(false);
    }
  }

  private static void giveUp(Channel socket) {
    String words = "no answer to the handshake in " + HANDSHAKE_TIMEOUT_SECONDS + " s";
    socket.pipeline().fireExceptionCaught(new ConnectTimeoutException(words));
    socket.close();
  }

  /** All that gRPC tells of the socket under a transport. */
  private record Ends(SocketAddress local, SocketAddress remote) {}
}
