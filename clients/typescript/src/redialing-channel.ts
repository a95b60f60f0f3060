import { type ChannelInterface, connectivityState } from "@grpc/grpc-js";

/** How long a channel may try to connect before it is replaced. */
export const CONNECT_TIMEOUT_S = 5;

/**
 * A channel that gives up a connection whose handshake gets no answer. grpc-js would wait for ever,
 * so the channel beneath is closed, which fails the calls that wait on it with UNAVAILABLE and lets
 * those under way finish. Its replacement dials at the next call.
 */
export class RedialingChannel implements ChannelInterface {
  readonly #open: () => ChannelInterface;
  #channel: ChannelInterface;
  #clock: NodeJS.Timeout | undefined;

  constructor(open: () => ChannelInterface) {
    this.#open = open;
    this.#channel = open();
    this.#follow(this.#channel);
  }

  createCall(...args: Parameters<ChannelInterface["createCall"]>) {
    return this.#channel.createCall(...args);
  }

  getConnectivityState(tryToConnect: boolean) {
    return this.#channel.getConnectivityState(tryToConnect);
  }

  watchConnectivityState(...args: Parameters<ChannelInterface["watchConnectivityState"]>) {
    this.#channel.watchConnectivityState(...args);
  }

  getTarget() {
    return this.#channel.getTarget();
  }

  getChannelzRef() {
    return this.#channel.getChannelzRef();
  }

  close() {
    this.#channel.close();
  }

  #follow(channel: ChannelInterface): void {
    if (channel !== this.#channel) return;
    const state = channel.getConnectivityState(false);
    // After one failure, a channel reports TRANSIENT_FAILURE through all its later handshakes.
    if (state === connectivityState.CONNECTING || state === connectivityState.TRANSIENT_FAILURE) {
      this.#clock ??= this.#startClock();
    } else {
      clearInterval(this.#clock);
      this.#clock = undefined;
    }
    if (state === connectivityState.SHUTDOWN) return;
    // A deadline here would be a timer that keeps the process alive.
    channel.watchConnectivityState(state, Infinity, () => this.#follow(channel));
  }

  /** It counts ticks, so that a blocked event loop is not taken for a silent server. */
  #startClock(): NodeJS.Timeout {
    let seconds = 0;
    return setInterval(() => {
      if (++seconds === CONNECT_TIMEOUT_S) this.#replace();
    }, 1000).unref();
  }

  #replace(): void {
    const stuck = this.#channel;
    this.#channel = this.#open();
    this.#follow(this.#channel);
    // Last, as those who watch it will at once look at its replacement.
    stuck.close();
  }
}
