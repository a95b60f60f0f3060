import { createPrivateKey, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { checkServerIdentity } from "node:tls";
import {
  Channel,
  type ChannelCredentials,
  type ChannelInterface,
  type ChannelOptions,
  credentials,
  type VerifyOptions,
} from "@grpc/grpc-js";
import { hostOf, isThisMachine } from "./address.js";
import { invalid, wrongType } from "./errors.js";
import type { ClientOptions, TlsOptions } from "./options.js";
import { RedialingChannel } from "./redialing-channel.js";

// grpc-js always announces a name in the handshake, and newer Nodes refuse an IP address as one.
// The certificate is still checked against the address.
const NAME_FOR_AN_IP_ADDRESS = "ip-address.invalid";

/** Nothing is connected until the first call. */
export function openChannel(address: string, tls: ClientOptions["tls"] = false): ChannelInterface {
  if (typeof tls !== "boolean" && (typeof tls !== "object" || tls === null)) {
    throw wrongType("tls", "a boolean or an object", tls);
  }
  const tlsOptions = typeof tls === "object" ? tls : {};
  const { serverName } = tlsOptions;
  const expected = serverName || hostOf(address);
  const security = tls ? tlsCredentials(tlsOptions, expected) : credentials.createInsecure();
  const announced = tls && isIP(expected) ? NAME_FOR_AN_IP_ADDRESS : serverName;
  const names: ChannelOptions = {
    ...(announced && { "grpc.ssl_target_name_override": announced }),
    ...(serverName && { "grpc.default_authority": serverName }),
  };
  return new RedialingChannel(() => grpcChannel(address, security, names));
}

function grpcChannel(
  address: string,
  security: ChannelCredentials,
  names: ChannelOptions,
): Channel {
  try {
    return new Channel(address, security, {
      // The limits are the server's to set.
      "grpc.max_send_message_length": -1,
      "grpc.max_receive_message_length": -1,
      // By default gRPC waits up to two minutes before it looks for a server that has come back.
      "grpc.initial_reconnect_backoff_ms": 100,
      "grpc.max_reconnect_backoff_ms": 500,
      "grpc.dns_min_time_between_resolutions_ms": 1000,
      // A new client must not inherit the backoff of an old one.
      "grpc.use_local_subchannel_pool": 1,
      "grpc.keepalive_time_ms": 30_000,
      "grpc.keepalive_timeout_ms": 20_000,
      // A proxy's loopback is not ours.
      "grpc.enable_http_proxy": isThisMachine(address) ? 0 : 1,
      // Its global registry would keep a client that was dropped without being closed.
      "grpc.enable_channelz": 0,
      ...names,
    });
  } catch (cause) {
    throw invalid("address", `is no gRPC target: "${address}"`, cause);
  }
}

function tlsCredentials({ ca, cert, key }: TlsOptions, expected: string): ChannelCredentials {
  if (cert !== undefined && key === undefined) throw invalid("tls.key", "is needed with tls.cert");
  if (key !== undefined && cert === undefined) throw invalid("tls.cert", "is needed with tls.key");
  const certificate = (pem: string) => new X509Certificate(pem);
  const roots = checkedPem(ca, "tls.ca", certificate);
  const chain = checkedPem(cert, "tls.cert", certificate);
  const privateKey = checkedPem(key, "tls.key", createPrivateKey);
  try {
    const byAddress: VerifyOptions = {
      checkServerIdentity: (_, presented) => checkServerIdentity(expected, presented),
    };
    return credentials.createSsl(roots, privateKey, chain, isIP(expected) ? byAddress : {});
  } catch (cause) {
    throw invalid("tls", `cannot be used: ${(cause as Error).message}`, cause);
  }
}

/** Node takes a CA that it cannot parse as trusting nobody, and says so only at the handshake. */
function checkedPem(
  value: string | Uint8Array | undefined,
  name: string,
  parse: (pem: string) => unknown,
): Buffer | null {
  if (value === undefined) return null;
  try {
    const pem = Buffer.from(value);
    parse(pem.toString());
    return pem;
  } catch (cause) {
    throw invalid(name, "must be the contents of a valid PEM file", cause);
  }
}
