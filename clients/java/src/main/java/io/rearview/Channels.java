package io.rearview;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ChannelCredentials;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ConnectivityState;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.MethodDescriptor;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import java.util.concurrent.atomic.AtomicLong;

/** Opens gRPC channels, and keeps them quick to reconnect. */
final class Channels {
  private static final int MAX_TRAILER_BYTES = 1 << 20;
  private static final long RECONNECT_INTERVAL = MILLISECONDS.toNanos(20);

  private Channels() {}

  /** Connects on the first call. With null for {@code tls}, it speaks plain text. */
  static ManagedChannel open(Address address, TlsOptions tls, Sockets sockets) {
    ChannelCredentials credentials =
        tls == null ? InsecureChannelCredentials.create() : tls.credentials();
    try {
      ManagedChannelBuilder<?> builder =
          address
              .newChannelBuilder(credentials)
              .maxInboundMessageSize(Integer.MAX_VALUE)
              .maxInboundMetadataSize(MAX_TRAILER_BYTES)
              .keepAliveTime(30, SECONDS)
              .keepAliveTimeout(20, SECONDS);
      if (builder instanceof NettyChannelBuilder netty && !address.isUnixSocket()) {
        sockets.installIn(netty);
      }
      if (address.isThisMachine()) {
        // A proxy's loopback is not ours.
        builder.proxyDetector(target -> null);
      }
      if (tls != null && tls.serverName() != null) {
        builder.overrideAuthority(tls.serverName());
      }
      return builder.build();
    } catch (IllegalArgumentException unusable) {
      throw Exceptions.invalid(
          "address", "\"" + address.text() + "\" is unusable: " + unusable.getMessage(), unusable);
    }
  }

  /**
   * Has a call dial afresh if the channel's last attempt failed. Left alone, gRPC fails each call
   * with the old error during a backoff of up to two minutes. {@code resetConnectBackoff} ends the
   * backoff, but calls still fail while it dials. From idle, they wait for the outcome.
   */
  static ClientInterceptor reconnecting(ManagedChannel channel) {
    AtomicLong lastDial = new AtomicLong(System.nanoTime() - RECONNECT_INTERVAL);
    return new ClientInterceptor() {
      @Override
      public <Q, R> ClientCall<Q, R> interceptCall(
          MethodDescriptor<Q, R> method, CallOptions options, Channel next) {
        if (channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
          long last = lastDial.get();
          long now = System.nanoTime();
          // A busy application must not dial once for each of its calls.
          if (now - last >= RECONNECT_INTERVAL && lastDial.compareAndSet(last, now)) {
            channel.enterIdle();
          }
        }
        return next.newCall(method, options);
      }
    };
  }
}
