package io.rearview.v1;

import static io.grpc.MethodDescriptor.generateFullMethodName;

/**
 * <pre>
 * Stores and finds memories.
 * Every request names a namespace: any non-empty string of up to 256 bytes, such as "acme/alice".
 * Namespaces are matched whole and exactly, and nothing crosses from one to another. A failed call
 * carries a google.rpc.ErrorInfo whose reason is an ErrorReason. Every reply stays under the 4 MiB
 * that a stock gRPC client accepts.
 * </pre>
 */
@io.grpc.stub.annotations.GrpcGenerated
public final class MemoryServiceGrpc {

  private MemoryServiceGrpc() {}

  public static final java.lang.String SERVICE_NAME = "rearview.v1.MemoryService";

  // Static method descriptors that strictly reflect the proto.
  private static volatile io.grpc.MethodDescriptor<io.rearview.v1.WriteRequest,
      io.rearview.v1.WriteResponse> getWriteMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Write",
      requestType = io.rearview.v1.WriteRequest.class,
      responseType = io.rearview.v1.WriteResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<io.rearview.v1.WriteRequest,
      io.rearview.v1.WriteResponse> getWriteMethod() {
    io.grpc.MethodDescriptor<io.rearview.v1.WriteRequest, io.rearview.v1.WriteResponse> getWriteMethod;
    if ((getWriteMethod = MemoryServiceGrpc.getWriteMethod) == null) {
      synchronized (MemoryServiceGrpc.class) {
        if ((getWriteMethod = MemoryServiceGrpc.getWriteMethod) == null) {
          MemoryServiceGrpc.getWriteMethod = getWriteMethod =
              io.grpc.MethodDescriptor.<io.rearview.v1.WriteRequest, io.rearview.v1.WriteResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Write"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.WriteRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.WriteResponse.getDefaultInstance()))
              .setSchemaDescriptor(new MemoryServiceMethodDescriptorSupplier("Write"))
              .build();
        }
      }
    }
    return getWriteMethod;
  }

  private static volatile io.grpc.MethodDescriptor<io.rearview.v1.WriteRequest,
      io.rearview.v1.WriteResponse> getWriteStreamMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "WriteStream",
      requestType = io.rearview.v1.WriteRequest.class,
      responseType = io.rearview.v1.WriteResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.BIDI_STREAMING)
  public static io.grpc.MethodDescriptor<io.rearview.v1.WriteRequest,
      io.rearview.v1.WriteResponse> getWriteStreamMethod() {
    io.grpc.MethodDescriptor<io.rearview.v1.WriteRequest, io.rearview.v1.WriteResponse> getWriteStreamMethod;
    if ((getWriteStreamMethod = MemoryServiceGrpc.getWriteStreamMethod) == null) {
      synchronized (MemoryServiceGrpc.class) {
        if ((getWriteStreamMethod = MemoryServiceGrpc.getWriteStreamMethod) == null) {
          MemoryServiceGrpc.getWriteStreamMethod = getWriteStreamMethod =
              io.grpc.MethodDescriptor.<io.rearview.v1.WriteRequest, io.rearview.v1.WriteResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.BIDI_STREAMING)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "WriteStream"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.WriteRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.WriteResponse.getDefaultInstance()))
              .setSchemaDescriptor(new MemoryServiceMethodDescriptorSupplier("WriteStream"))
              .build();
        }
      }
    }
    return getWriteStreamMethod;
  }

  private static volatile io.grpc.MethodDescriptor<io.rearview.v1.SearchRequest,
      io.rearview.v1.SearchResponse> getSearchMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Search",
      requestType = io.rearview.v1.SearchRequest.class,
      responseType = io.rearview.v1.SearchResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<io.rearview.v1.SearchRequest,
      io.rearview.v1.SearchResponse> getSearchMethod() {
    io.grpc.MethodDescriptor<io.rearview.v1.SearchRequest, io.rearview.v1.SearchResponse> getSearchMethod;
    if ((getSearchMethod = MemoryServiceGrpc.getSearchMethod) == null) {
      synchronized (MemoryServiceGrpc.class) {
        if ((getSearchMethod = MemoryServiceGrpc.getSearchMethod) == null) {
          MemoryServiceGrpc.getSearchMethod = getSearchMethod =
              io.grpc.MethodDescriptor.<io.rearview.v1.SearchRequest, io.rearview.v1.SearchResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Search"))
              .setSafe(true)
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.SearchRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.SearchResponse.getDefaultInstance()))
              .setSchemaDescriptor(new MemoryServiceMethodDescriptorSupplier("Search"))
              .build();
        }
      }
    }
    return getSearchMethod;
  }

  private static volatile io.grpc.MethodDescriptor<io.rearview.v1.BatchSearchRequest,
      io.rearview.v1.BatchSearchResponse> getBatchSearchMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "BatchSearch",
      requestType = io.rearview.v1.BatchSearchRequest.class,
      responseType = io.rearview.v1.BatchSearchResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<io.rearview.v1.BatchSearchRequest,
      io.rearview.v1.BatchSearchResponse> getBatchSearchMethod() {
    io.grpc.MethodDescriptor<io.rearview.v1.BatchSearchRequest, io.rearview.v1.BatchSearchResponse> getBatchSearchMethod;
    if ((getBatchSearchMethod = MemoryServiceGrpc.getBatchSearchMethod) == null) {
      synchronized (MemoryServiceGrpc.class) {
        if ((getBatchSearchMethod = MemoryServiceGrpc.getBatchSearchMethod) == null) {
          MemoryServiceGrpc.getBatchSearchMethod = getBatchSearchMethod =
              io.grpc.MethodDescriptor.<io.rearview.v1.BatchSearchRequest, io.rearview.v1.BatchSearchResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "BatchSearch"))
              .setSafe(true)
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.BatchSearchRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.BatchSearchResponse.getDefaultInstance()))
              .setSchemaDescriptor(new MemoryServiceMethodDescriptorSupplier("BatchSearch"))
              .build();
        }
      }
    }
    return getBatchSearchMethod;
  }

  private static volatile io.grpc.MethodDescriptor<io.rearview.v1.ReflectRequest,
      io.rearview.v1.ReflectResponse> getReflectMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Reflect",
      requestType = io.rearview.v1.ReflectRequest.class,
      responseType = io.rearview.v1.ReflectResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<io.rearview.v1.ReflectRequest,
      io.rearview.v1.ReflectResponse> getReflectMethod() {
    io.grpc.MethodDescriptor<io.rearview.v1.ReflectRequest, io.rearview.v1.ReflectResponse> getReflectMethod;
    if ((getReflectMethod = MemoryServiceGrpc.getReflectMethod) == null) {
      synchronized (MemoryServiceGrpc.class) {
        if ((getReflectMethod = MemoryServiceGrpc.getReflectMethod) == null) {
          MemoryServiceGrpc.getReflectMethod = getReflectMethod =
              io.grpc.MethodDescriptor.<io.rearview.v1.ReflectRequest, io.rearview.v1.ReflectResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Reflect"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.ReflectRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.ReflectResponse.getDefaultInstance()))
              .setSchemaDescriptor(new MemoryServiceMethodDescriptorSupplier("Reflect"))
              .build();
        }
      }
    }
    return getReflectMethod;
  }

  private static volatile io.grpc.MethodDescriptor<io.rearview.v1.GetJobRequest,
      io.rearview.v1.GetJobResponse> getGetJobMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "GetJob",
      requestType = io.rearview.v1.GetJobRequest.class,
      responseType = io.rearview.v1.GetJobResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<io.rearview.v1.GetJobRequest,
      io.rearview.v1.GetJobResponse> getGetJobMethod() {
    io.grpc.MethodDescriptor<io.rearview.v1.GetJobRequest, io.rearview.v1.GetJobResponse> getGetJobMethod;
    if ((getGetJobMethod = MemoryServiceGrpc.getGetJobMethod) == null) {
      synchronized (MemoryServiceGrpc.class) {
        if ((getGetJobMethod = MemoryServiceGrpc.getGetJobMethod) == null) {
          MemoryServiceGrpc.getGetJobMethod = getGetJobMethod =
              io.grpc.MethodDescriptor.<io.rearview.v1.GetJobRequest, io.rearview.v1.GetJobResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "GetJob"))
              .setSafe(true)
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.GetJobRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.GetJobResponse.getDefaultInstance()))
              .setSchemaDescriptor(new MemoryServiceMethodDescriptorSupplier("GetJob"))
              .build();
        }
      }
    }
    return getGetJobMethod;
  }

  private static volatile io.grpc.MethodDescriptor<io.rearview.v1.GetRequest,
      io.rearview.v1.GetResponse> getGetMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Get",
      requestType = io.rearview.v1.GetRequest.class,
      responseType = io.rearview.v1.GetResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<io.rearview.v1.GetRequest,
      io.rearview.v1.GetResponse> getGetMethod() {
    io.grpc.MethodDescriptor<io.rearview.v1.GetRequest, io.rearview.v1.GetResponse> getGetMethod;
    if ((getGetMethod = MemoryServiceGrpc.getGetMethod) == null) {
      synchronized (MemoryServiceGrpc.class) {
        if ((getGetMethod = MemoryServiceGrpc.getGetMethod) == null) {
          MemoryServiceGrpc.getGetMethod = getGetMethod =
              io.grpc.MethodDescriptor.<io.rearview.v1.GetRequest, io.rearview.v1.GetResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Get"))
              .setSafe(true)
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.GetRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.GetResponse.getDefaultInstance()))
              .setSchemaDescriptor(new MemoryServiceMethodDescriptorSupplier("Get"))
              .build();
        }
      }
    }
    return getGetMethod;
  }

  private static volatile io.grpc.MethodDescriptor<io.rearview.v1.ListRequest,
      io.rearview.v1.ListResponse> getListMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "List",
      requestType = io.rearview.v1.ListRequest.class,
      responseType = io.rearview.v1.ListResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<io.rearview.v1.ListRequest,
      io.rearview.v1.ListResponse> getListMethod() {
    io.grpc.MethodDescriptor<io.rearview.v1.ListRequest, io.rearview.v1.ListResponse> getListMethod;
    if ((getListMethod = MemoryServiceGrpc.getListMethod) == null) {
      synchronized (MemoryServiceGrpc.class) {
        if ((getListMethod = MemoryServiceGrpc.getListMethod) == null) {
          MemoryServiceGrpc.getListMethod = getListMethod =
              io.grpc.MethodDescriptor.<io.rearview.v1.ListRequest, io.rearview.v1.ListResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "List"))
              .setSafe(true)
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.ListRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.ListResponse.getDefaultInstance()))
              .setSchemaDescriptor(new MemoryServiceMethodDescriptorSupplier("List"))
              .build();
        }
      }
    }
    return getListMethod;
  }

  private static volatile io.grpc.MethodDescriptor<io.rearview.v1.UpdateRequest,
      io.rearview.v1.UpdateResponse> getUpdateMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Update",
      requestType = io.rearview.v1.UpdateRequest.class,
      responseType = io.rearview.v1.UpdateResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<io.rearview.v1.UpdateRequest,
      io.rearview.v1.UpdateResponse> getUpdateMethod() {
    io.grpc.MethodDescriptor<io.rearview.v1.UpdateRequest, io.rearview.v1.UpdateResponse> getUpdateMethod;
    if ((getUpdateMethod = MemoryServiceGrpc.getUpdateMethod) == null) {
      synchronized (MemoryServiceGrpc.class) {
        if ((getUpdateMethod = MemoryServiceGrpc.getUpdateMethod) == null) {
          MemoryServiceGrpc.getUpdateMethod = getUpdateMethod =
              io.grpc.MethodDescriptor.<io.rearview.v1.UpdateRequest, io.rearview.v1.UpdateResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Update"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.UpdateRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.UpdateResponse.getDefaultInstance()))
              .setSchemaDescriptor(new MemoryServiceMethodDescriptorSupplier("Update"))
              .build();
        }
      }
    }
    return getUpdateMethod;
  }

  private static volatile io.grpc.MethodDescriptor<io.rearview.v1.DeleteRequest,
      io.rearview.v1.DeleteResponse> getDeleteMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Delete",
      requestType = io.rearview.v1.DeleteRequest.class,
      responseType = io.rearview.v1.DeleteResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<io.rearview.v1.DeleteRequest,
      io.rearview.v1.DeleteResponse> getDeleteMethod() {
    io.grpc.MethodDescriptor<io.rearview.v1.DeleteRequest, io.rearview.v1.DeleteResponse> getDeleteMethod;
    if ((getDeleteMethod = MemoryServiceGrpc.getDeleteMethod) == null) {
      synchronized (MemoryServiceGrpc.class) {
        if ((getDeleteMethod = MemoryServiceGrpc.getDeleteMethod) == null) {
          MemoryServiceGrpc.getDeleteMethod = getDeleteMethod =
              io.grpc.MethodDescriptor.<io.rearview.v1.DeleteRequest, io.rearview.v1.DeleteResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Delete"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.DeleteRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.DeleteResponse.getDefaultInstance()))
              .setSchemaDescriptor(new MemoryServiceMethodDescriptorSupplier("Delete"))
              .build();
        }
      }
    }
    return getDeleteMethod;
  }

  private static volatile io.grpc.MethodDescriptor<io.rearview.v1.FeedbackRequest,
      io.rearview.v1.FeedbackResponse> getFeedbackMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Feedback",
      requestType = io.rearview.v1.FeedbackRequest.class,
      responseType = io.rearview.v1.FeedbackResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<io.rearview.v1.FeedbackRequest,
      io.rearview.v1.FeedbackResponse> getFeedbackMethod() {
    io.grpc.MethodDescriptor<io.rearview.v1.FeedbackRequest, io.rearview.v1.FeedbackResponse> getFeedbackMethod;
    if ((getFeedbackMethod = MemoryServiceGrpc.getFeedbackMethod) == null) {
      synchronized (MemoryServiceGrpc.class) {
        if ((getFeedbackMethod = MemoryServiceGrpc.getFeedbackMethod) == null) {
          MemoryServiceGrpc.getFeedbackMethod = getFeedbackMethod =
              io.grpc.MethodDescriptor.<io.rearview.v1.FeedbackRequest, io.rearview.v1.FeedbackResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Feedback"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.FeedbackRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.FeedbackResponse.getDefaultInstance()))
              .setSchemaDescriptor(new MemoryServiceMethodDescriptorSupplier("Feedback"))
              .build();
        }
      }
    }
    return getFeedbackMethod;
  }

  private static volatile io.grpc.MethodDescriptor<io.rearview.v1.BuildContextRequest,
      io.rearview.v1.BuildContextResponse> getBuildContextMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "BuildContext",
      requestType = io.rearview.v1.BuildContextRequest.class,
      responseType = io.rearview.v1.BuildContextResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<io.rearview.v1.BuildContextRequest,
      io.rearview.v1.BuildContextResponse> getBuildContextMethod() {
    io.grpc.MethodDescriptor<io.rearview.v1.BuildContextRequest, io.rearview.v1.BuildContextResponse> getBuildContextMethod;
    if ((getBuildContextMethod = MemoryServiceGrpc.getBuildContextMethod) == null) {
      synchronized (MemoryServiceGrpc.class) {
        if ((getBuildContextMethod = MemoryServiceGrpc.getBuildContextMethod) == null) {
          MemoryServiceGrpc.getBuildContextMethod = getBuildContextMethod =
              io.grpc.MethodDescriptor.<io.rearview.v1.BuildContextRequest, io.rearview.v1.BuildContextResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "BuildContext"))
              .setSafe(true)
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.BuildContextRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.BuildContextResponse.getDefaultInstance()))
              .setSchemaDescriptor(new MemoryServiceMethodDescriptorSupplier("BuildContext"))
              .build();
        }
      }
    }
    return getBuildContextMethod;
  }

  private static volatile io.grpc.MethodDescriptor<io.rearview.v1.ChatRequest,
      io.rearview.v1.ChatResponse> getChatMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Chat",
      requestType = io.rearview.v1.ChatRequest.class,
      responseType = io.rearview.v1.ChatResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<io.rearview.v1.ChatRequest,
      io.rearview.v1.ChatResponse> getChatMethod() {
    io.grpc.MethodDescriptor<io.rearview.v1.ChatRequest, io.rearview.v1.ChatResponse> getChatMethod;
    if ((getChatMethod = MemoryServiceGrpc.getChatMethod) == null) {
      synchronized (MemoryServiceGrpc.class) {
        if ((getChatMethod = MemoryServiceGrpc.getChatMethod) == null) {
          MemoryServiceGrpc.getChatMethod = getChatMethod =
              io.grpc.MethodDescriptor.<io.rearview.v1.ChatRequest, io.rearview.v1.ChatResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Chat"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.ChatRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.ChatResponse.getDefaultInstance()))
              .setSchemaDescriptor(new MemoryServiceMethodDescriptorSupplier("Chat"))
              .build();
        }
      }
    }
    return getChatMethod;
  }

  private static volatile io.grpc.MethodDescriptor<io.rearview.v1.ExploreRequest,
      io.rearview.v1.ExploreResponse> getExploreMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Explore",
      requestType = io.rearview.v1.ExploreRequest.class,
      responseType = io.rearview.v1.ExploreResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<io.rearview.v1.ExploreRequest,
      io.rearview.v1.ExploreResponse> getExploreMethod() {
    io.grpc.MethodDescriptor<io.rearview.v1.ExploreRequest, io.rearview.v1.ExploreResponse> getExploreMethod;
    if ((getExploreMethod = MemoryServiceGrpc.getExploreMethod) == null) {
      synchronized (MemoryServiceGrpc.class) {
        if ((getExploreMethod = MemoryServiceGrpc.getExploreMethod) == null) {
          MemoryServiceGrpc.getExploreMethod = getExploreMethod =
              io.grpc.MethodDescriptor.<io.rearview.v1.ExploreRequest, io.rearview.v1.ExploreResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Explore"))
              .setSafe(true)
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.ExploreRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.ExploreResponse.getDefaultInstance()))
              .setSchemaDescriptor(new MemoryServiceMethodDescriptorSupplier("Explore"))
              .build();
        }
      }
    }
    return getExploreMethod;
  }

  private static volatile io.grpc.MethodDescriptor<io.rearview.v1.WatchRequest,
      io.rearview.v1.WatchResponse> getWatchMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Watch",
      requestType = io.rearview.v1.WatchRequest.class,
      responseType = io.rearview.v1.WatchResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.SERVER_STREAMING)
  public static io.grpc.MethodDescriptor<io.rearview.v1.WatchRequest,
      io.rearview.v1.WatchResponse> getWatchMethod() {
    io.grpc.MethodDescriptor<io.rearview.v1.WatchRequest, io.rearview.v1.WatchResponse> getWatchMethod;
    if ((getWatchMethod = MemoryServiceGrpc.getWatchMethod) == null) {
      synchronized (MemoryServiceGrpc.class) {
        if ((getWatchMethod = MemoryServiceGrpc.getWatchMethod) == null) {
          MemoryServiceGrpc.getWatchMethod = getWatchMethod =
              io.grpc.MethodDescriptor.<io.rearview.v1.WatchRequest, io.rearview.v1.WatchResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.SERVER_STREAMING)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Watch"))
              .setSafe(true)
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.WatchRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  io.rearview.v1.WatchResponse.getDefaultInstance()))
              .setSchemaDescriptor(new MemoryServiceMethodDescriptorSupplier("Watch"))
              .build();
        }
      }
    }
    return getWatchMethod;
  }

  /**
   * Creates a new async stub that supports all call types for the service
   */
  public static MemoryServiceStub newStub(io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<MemoryServiceStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<MemoryServiceStub>() {
        @java.lang.Override
        public MemoryServiceStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new MemoryServiceStub(channel, callOptions);
        }
      };
    return MemoryServiceStub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports all types of calls on the service
   */
  public static MemoryServiceBlockingV2Stub newBlockingV2Stub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<MemoryServiceBlockingV2Stub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<MemoryServiceBlockingV2Stub>() {
        @java.lang.Override
        public MemoryServiceBlockingV2Stub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new MemoryServiceBlockingV2Stub(channel, callOptions);
        }
      };
    return MemoryServiceBlockingV2Stub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports unary and streaming output calls on the service
   */
  public static MemoryServiceBlockingStub newBlockingStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<MemoryServiceBlockingStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<MemoryServiceBlockingStub>() {
        @java.lang.Override
        public MemoryServiceBlockingStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new MemoryServiceBlockingStub(channel, callOptions);
        }
      };
    return MemoryServiceBlockingStub.newStub(factory, channel);
  }

  /**
   * Creates a new ListenableFuture-style stub that supports unary calls on the service
   */
  public static MemoryServiceFutureStub newFutureStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<MemoryServiceFutureStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<MemoryServiceFutureStub>() {
        @java.lang.Override
        public MemoryServiceFutureStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new MemoryServiceFutureStub(channel, callOptions);
        }
      };
    return MemoryServiceFutureStub.newStub(factory, channel);
  }

  /**
   * <pre>
   * Stores and finds memories.
   * Every request names a namespace: any non-empty string of up to 256 bytes, such as "acme/alice".
   * Namespaces are matched whole and exactly, and nothing crosses from one to another. A failed call
   * carries a google.rpc.ErrorInfo whose reason is an ErrorReason. Every reply stays under the 4 MiB
   * that a stock gRPC client accepts.
   * </pre>
   */
  public interface AsyncService {

    /**
     * <pre>
     * Stores memories, all or none, and creates the namespace if need be. When it returns they are
     * synced to disk and searchable. A bad item fails the call with INVALID_ARGUMENT, which names the
     * item and the field.
     * </pre>
     */
    default void write(io.rearview.v1.WriteRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.WriteResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getWriteMethod(), responseObserver);
    }

    /**
     * <pre>
     * Writes batches one after another, each exactly as Write would, in any namespaces. Each gets one
     * reply, in order, once it is synced to disk. Send ahead while you read the replies: flow control
     * holds back a sender that is too fast. A batch that fails ends the stream with its error, and no
     * later batch is stored. If the stream breaks, send again those that got no reply, under the same
     * idempotency keys.
     * </pre>
     */
    default io.grpc.stub.StreamObserver<io.rearview.v1.WriteRequest> writeStream(
        io.grpc.stub.StreamObserver<io.rearview.v1.WriteResponse> responseObserver) {
      return io.grpc.stub.ServerCalls.asyncUnimplementedStreamingCall(getWriteStreamMethod(), responseObserver);
    }

    /**
     * <pre>
     * Finds the memories that best answer a query. Its hits count as used, which is safe to repeat.
     * </pre>
     */
    default void search(io.rearview.v1.SearchRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.SearchResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getSearchMethod(), responseObserver);
    }

    /**
     * <pre>
     * Runs several searches, each as Search would, in any namespaces. One that fails leaves the others
     * alone.
     * </pre>
     */
    default void batchSearch(io.rearview.v1.BatchSearchRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.BatchSearchResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getBatchSearchMethod(), responseObserver);
    }

    /**
     * <pre>
     * Starts a job that distils a session's turns into its summary, facts, preferences, patterns and
     * experiences. The job is on disk when the call returns. Reflecting again on unchanged turns adds
     * nothing.
     * </pre>
     */
    default void reflect(io.rearview.v1.ReflectRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.ReflectResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getReflectMethod(), responseObserver);
    }

    /**
     * <pre>
     * Reads a job. Fails with NOT_FOUND if there is none.
     * </pre>
     */
    default void getJob(io.rearview.v1.GetJobRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.GetJobResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getGetJobMethod(), responseObserver);
    }

    /**
     * <pre>
     * Reads one memory, whatever its state. Fails with NOT_FOUND if there is none.
     * </pre>
     */
    default void get(io.rearview.v1.GetRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.GetResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getGetMethod(), responseObserver);
    }

    /**
     * <pre>
     * Pages through memories in the order in which they were first written.
     * </pre>
     */
    default void list(io.rearview.v1.ListRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.ListResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getListMethod(), responseObserver);
    }

    /**
     * <pre>
     * Changes some fields of a memory, and keeps the earlier version as history. Fails with NOT_FOUND
     * if there is none, and with ABORTED if expected_version is stale. Rewording or hiding a memory,
     * here or by Write, withdraws what Reflect made from it, as Delete does.
     * </pre>
     */
    default void update(io.rearview.v1.UpdateRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.UpdateResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getUpdateMethod(), responseObserver);
    }

    /**
     * <pre>
     * Removes memories with their history, all or none. What Reflect made from a removed memory goes
     * too, but for a fact or preference that other sources also state. Reflect does not make a removed
     * fact, preference, pattern or experience again from the same sources.
     * </pre>
     */
    default void delete(io.rearview.v1.DeleteRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.DeleteResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getDeleteMethod(), responseObserver);
    }

    /**
     * <pre>
     * Reports whether a memory helped, which moves its success rate and so its rank. Fails with
     * NOT_FOUND if there is none.
     * </pre>
     */
    default void feedback(io.rearview.v1.FeedbackRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.FeedbackResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getFeedbackMethod(), responseObserver);
    }

    /**
     * <pre>
     * Assembles what an agent should have in its prompt, within a budget of tokens.
     * </pre>
     */
    default void buildContext(io.rearview.v1.BuildContextRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.BuildContextResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getBuildContextMethod(), responseObserver);
    }

    /**
     * <pre>
     * Has the LLM answer from memory, and stores both turns. Fails with FAILED_PRECONDITION,
     * and stores nothing, if the server has no LLM.
     * </pre>
     */
    default void chat(io.rearview.v1.ChatRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.ChatResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getChatMethod(), responseObserver);
    }

    /**
     * <pre>
     * Walks the graph that claims form, or finds the entities that meet conditions.
     * </pre>
     */
    default void explore(io.rearview.v1.ExploreRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.ExploreResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getExploreMethod(), responseObserver);
    }

    /**
     * <pre>
     * Sends a namespace's changes in order, until the caller cancels. It can resume from a revision,
     * across restarts too. A slow reader falls behind, and misses nothing while its changes are kept.
     * </pre>
     */
    default void watch(io.rearview.v1.WatchRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.WatchResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getWatchMethod(), responseObserver);
    }
  }

  /**
   * Base class for the server implementation of the service MemoryService.
   * <pre>
   * Stores and finds memories.
   * Every request names a namespace: any non-empty string of up to 256 bytes, such as "acme/alice".
   * Namespaces are matched whole and exactly, and nothing crosses from one to another. A failed call
   * carries a google.rpc.ErrorInfo whose reason is an ErrorReason. Every reply stays under the 4 MiB
   * that a stock gRPC client accepts.
   * </pre>
   */
  public static abstract class MemoryServiceImplBase
      implements io.grpc.BindableService, AsyncService {

    @java.lang.Override public final io.grpc.ServerServiceDefinition bindService() {
      return MemoryServiceGrpc.bindService(this);
    }
  }

  /**
   * A stub to allow clients to do asynchronous rpc calls to service MemoryService.
   * <pre>
   * Stores and finds memories.
   * Every request names a namespace: any non-empty string of up to 256 bytes, such as "acme/alice".
   * Namespaces are matched whole and exactly, and nothing crosses from one to another. A failed call
   * carries a google.rpc.ErrorInfo whose reason is an ErrorReason. Every reply stays under the 4 MiB
   * that a stock gRPC client accepts.
   * </pre>
   */
  public static final class MemoryServiceStub
      extends io.grpc.stub.AbstractAsyncStub<MemoryServiceStub> {
    private MemoryServiceStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected MemoryServiceStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new MemoryServiceStub(channel, callOptions);
    }

    /**
     * <pre>
     * Stores memories, all or none, and creates the namespace if need be. When it returns they are
     * synced to disk and searchable. A bad item fails the call with INVALID_ARGUMENT, which names the
     * item and the field.
     * </pre>
     */
    public void write(io.rearview.v1.WriteRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.WriteResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getWriteMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Writes batches one after another, each exactly as Write would, in any namespaces. Each gets one
     * reply, in order, once it is synced to disk. Send ahead while you read the replies: flow control
     * holds back a sender that is too fast. A batch that fails ends the stream with its error, and no
     * later batch is stored. If the stream breaks, send again those that got no reply, under the same
     * idempotency keys.
     * </pre>
     */
    public io.grpc.stub.StreamObserver<io.rearview.v1.WriteRequest> writeStream(
        io.grpc.stub.StreamObserver<io.rearview.v1.WriteResponse> responseObserver) {
      return io.grpc.stub.ClientCalls.asyncBidiStreamingCall(
          getChannel().newCall(getWriteStreamMethod(), getCallOptions()), responseObserver);
    }

    /**
     * <pre>
     * Finds the memories that best answer a query. Its hits count as used, which is safe to repeat.
     * </pre>
     */
    public void search(io.rearview.v1.SearchRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.SearchResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getSearchMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Runs several searches, each as Search would, in any namespaces. One that fails leaves the others
     * alone.
     * </pre>
     */
    public void batchSearch(io.rearview.v1.BatchSearchRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.BatchSearchResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getBatchSearchMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Starts a job that distils a session's turns into its summary, facts, preferences, patterns and
     * experiences. The job is on disk when the call returns. Reflecting again on unchanged turns adds
     * nothing.
     * </pre>
     */
    public void reflect(io.rearview.v1.ReflectRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.ReflectResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getReflectMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Reads a job. Fails with NOT_FOUND if there is none.
     * </pre>
     */
    public void getJob(io.rearview.v1.GetJobRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.GetJobResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getGetJobMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Reads one memory, whatever its state. Fails with NOT_FOUND if there is none.
     * </pre>
     */
    public void get(io.rearview.v1.GetRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.GetResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getGetMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Pages through memories in the order in which they were first written.
     * </pre>
     */
    public void list(io.rearview.v1.ListRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.ListResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getListMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Changes some fields of a memory, and keeps the earlier version as history. Fails with NOT_FOUND
     * if there is none, and with ABORTED if expected_version is stale. Rewording or hiding a memory,
     * here or by Write, withdraws what Reflect made from it, as Delete does.
     * </pre>
     */
    public void update(io.rearview.v1.UpdateRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.UpdateResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getUpdateMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Removes memories with their history, all or none. What Reflect made from a removed memory goes
     * too, but for a fact or preference that other sources also state. Reflect does not make a removed
     * fact, preference, pattern or experience again from the same sources.
     * </pre>
     */
    public void delete(io.rearview.v1.DeleteRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.DeleteResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getDeleteMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Reports whether a memory helped, which moves its success rate and so its rank. Fails with
     * NOT_FOUND if there is none.
     * </pre>
     */
    public void feedback(io.rearview.v1.FeedbackRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.FeedbackResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getFeedbackMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Assembles what an agent should have in its prompt, within a budget of tokens.
     * </pre>
     */
    public void buildContext(io.rearview.v1.BuildContextRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.BuildContextResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getBuildContextMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Has the LLM answer from memory, and stores both turns. Fails with FAILED_PRECONDITION,
     * and stores nothing, if the server has no LLM.
     * </pre>
     */
    public void chat(io.rearview.v1.ChatRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.ChatResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getChatMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Walks the graph that claims form, or finds the entities that meet conditions.
     * </pre>
     */
    public void explore(io.rearview.v1.ExploreRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.ExploreResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getExploreMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Sends a namespace's changes in order, until the caller cancels. It can resume from a revision,
     * across restarts too. A slow reader falls behind, and misses nothing while its changes are kept.
     * </pre>
     */
    public void watch(io.rearview.v1.WatchRequest request,
        io.grpc.stub.StreamObserver<io.rearview.v1.WatchResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncServerStreamingCall(
          getChannel().newCall(getWatchMethod(), getCallOptions()), request, responseObserver);
    }
  }

  /**
   * A stub to allow clients to do synchronous rpc calls to service MemoryService.
   * <pre>
   * Stores and finds memories.
   * Every request names a namespace: any non-empty string of up to 256 bytes, such as "acme/alice".
   * Namespaces are matched whole and exactly, and nothing crosses from one to another. A failed call
   * carries a google.rpc.ErrorInfo whose reason is an ErrorReason. Every reply stays under the 4 MiB
   * that a stock gRPC client accepts.
   * </pre>
   */
  public static final class MemoryServiceBlockingV2Stub
      extends io.grpc.stub.AbstractBlockingStub<MemoryServiceBlockingV2Stub> {
    private MemoryServiceBlockingV2Stub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected MemoryServiceBlockingV2Stub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new MemoryServiceBlockingV2Stub(channel, callOptions);
    }

    /**
     * <pre>
     * Stores memories, all or none, and creates the namespace if need be. When it returns they are
     * synced to disk and searchable. A bad item fails the call with INVALID_ARGUMENT, which names the
     * item and the field.
     * </pre>
     */
    public io.rearview.v1.WriteResponse write(io.rearview.v1.WriteRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getWriteMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Writes batches one after another, each exactly as Write would, in any namespaces. Each gets one
     * reply, in order, once it is synced to disk. Send ahead while you read the replies: flow control
     * holds back a sender that is too fast. A batch that fails ends the stream with its error, and no
     * later batch is stored. If the stream breaks, send again those that got no reply, under the same
     * idempotency keys.
     * </pre>
     */
    @io.grpc.ExperimentalApi("https://github.com/grpc/grpc-java/issues/10918")
    public io.grpc.stub.BlockingClientCall<io.rearview.v1.WriteRequest, io.rearview.v1.WriteResponse>
        writeStream() {
      return io.grpc.stub.ClientCalls.blockingBidiStreamingCall(
          getChannel(), getWriteStreamMethod(), getCallOptions());
    }

    /**
     * <pre>
     * Finds the memories that best answer a query. Its hits count as used, which is safe to repeat.
     * </pre>
     */
    public io.rearview.v1.SearchResponse search(io.rearview.v1.SearchRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getSearchMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Runs several searches, each as Search would, in any namespaces. One that fails leaves the others
     * alone.
     * </pre>
     */
    public io.rearview.v1.BatchSearchResponse batchSearch(io.rearview.v1.BatchSearchRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getBatchSearchMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Starts a job that distils a session's turns into its summary, facts, preferences, patterns and
     * experiences. The job is on disk when the call returns. Reflecting again on unchanged turns adds
     * nothing.
     * </pre>
     */
    public io.rearview.v1.ReflectResponse reflect(io.rearview.v1.ReflectRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getReflectMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Reads a job. Fails with NOT_FOUND if there is none.
     * </pre>
     */
    public io.rearview.v1.GetJobResponse getJob(io.rearview.v1.GetJobRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getGetJobMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Reads one memory, whatever its state. Fails with NOT_FOUND if there is none.
     * </pre>
     */
    public io.rearview.v1.GetResponse get(io.rearview.v1.GetRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getGetMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Pages through memories in the order in which they were first written.
     * </pre>
     */
    public io.rearview.v1.ListResponse list(io.rearview.v1.ListRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getListMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Changes some fields of a memory, and keeps the earlier version as history. Fails with NOT_FOUND
     * if there is none, and with ABORTED if expected_version is stale. Rewording or hiding a memory,
     * here or by Write, withdraws what Reflect made from it, as Delete does.
     * </pre>
     */
    public io.rearview.v1.UpdateResponse update(io.rearview.v1.UpdateRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getUpdateMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Removes memories with their history, all or none. What Reflect made from a removed memory goes
     * too, but for a fact or preference that other sources also state. Reflect does not make a removed
     * fact, preference, pattern or experience again from the same sources.
     * </pre>
     */
    public io.rearview.v1.DeleteResponse delete(io.rearview.v1.DeleteRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getDeleteMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Reports whether a memory helped, which moves its success rate and so its rank. Fails with
     * NOT_FOUND if there is none.
     * </pre>
     */
    public io.rearview.v1.FeedbackResponse feedback(io.rearview.v1.FeedbackRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getFeedbackMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Assembles what an agent should have in its prompt, within a budget of tokens.
     * </pre>
     */
    public io.rearview.v1.BuildContextResponse buildContext(io.rearview.v1.BuildContextRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getBuildContextMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Has the LLM answer from memory, and stores both turns. Fails with FAILED_PRECONDITION,
     * and stores nothing, if the server has no LLM.
     * </pre>
     */
    public io.rearview.v1.ChatResponse chat(io.rearview.v1.ChatRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getChatMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Walks the graph that claims form, or finds the entities that meet conditions.
     * </pre>
     */
    public io.rearview.v1.ExploreResponse explore(io.rearview.v1.ExploreRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getExploreMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Sends a namespace's changes in order, until the caller cancels. It can resume from a revision,
     * across restarts too. A slow reader falls behind, and misses nothing while its changes are kept.
     * </pre>
     */
    @io.grpc.ExperimentalApi("https://github.com/grpc/grpc-java/issues/10918")
    public io.grpc.stub.BlockingClientCall<?, io.rearview.v1.WatchResponse>
        watch(io.rearview.v1.WatchRequest request) {
      return io.grpc.stub.ClientCalls.blockingV2ServerStreamingCall(
          getChannel(), getWatchMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do limited synchronous rpc calls to service MemoryService.
   * <pre>
   * Stores and finds memories.
   * Every request names a namespace: any non-empty string of up to 256 bytes, such as "acme/alice".
   * Namespaces are matched whole and exactly, and nothing crosses from one to another. A failed call
   * carries a google.rpc.ErrorInfo whose reason is an ErrorReason. Every reply stays under the 4 MiB
   * that a stock gRPC client accepts.
   * </pre>
   */
  public static final class MemoryServiceBlockingStub
      extends io.grpc.stub.AbstractBlockingStub<MemoryServiceBlockingStub> {
    private MemoryServiceBlockingStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected MemoryServiceBlockingStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new MemoryServiceBlockingStub(channel, callOptions);
    }

    /**
     * <pre>
     * Stores memories, all or none, and creates the namespace if need be. When it returns they are
     * synced to disk and searchable. A bad item fails the call with INVALID_ARGUMENT, which names the
     * item and the field.
     * </pre>
     */
    public io.rearview.v1.WriteResponse write(io.rearview.v1.WriteRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getWriteMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Finds the memories that best answer a query. Its hits count as used, which is safe to repeat.
     * </pre>
     */
    public io.rearview.v1.SearchResponse search(io.rearview.v1.SearchRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getSearchMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Runs several searches, each as Search would, in any namespaces. One that fails leaves the others
     * alone.
     * </pre>
     */
    public io.rearview.v1.BatchSearchResponse batchSearch(io.rearview.v1.BatchSearchRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getBatchSearchMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Starts a job that distils a session's turns into its summary, facts, preferences, patterns and
     * experiences. The job is on disk when the call returns. Reflecting again on unchanged turns adds
     * nothing.
     * </pre>
     */
    public io.rearview.v1.ReflectResponse reflect(io.rearview.v1.ReflectRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getReflectMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Reads a job. Fails with NOT_FOUND if there is none.
     * </pre>
     */
    public io.rearview.v1.GetJobResponse getJob(io.rearview.v1.GetJobRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getGetJobMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Reads one memory, whatever its state. Fails with NOT_FOUND if there is none.
     * </pre>
     */
    public io.rearview.v1.GetResponse get(io.rearview.v1.GetRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getGetMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Pages through memories in the order in which they were first written.
     * </pre>
     */
    public io.rearview.v1.ListResponse list(io.rearview.v1.ListRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getListMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Changes some fields of a memory, and keeps the earlier version as history. Fails with NOT_FOUND
     * if there is none, and with ABORTED if expected_version is stale. Rewording or hiding a memory,
     * here or by Write, withdraws what Reflect made from it, as Delete does.
     * </pre>
     */
    public io.rearview.v1.UpdateResponse update(io.rearview.v1.UpdateRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getUpdateMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Removes memories with their history, all or none. What Reflect made from a removed memory goes
     * too, but for a fact or preference that other sources also state. Reflect does not make a removed
     * fact, preference, pattern or experience again from the same sources.
     * </pre>
     */
    public io.rearview.v1.DeleteResponse delete(io.rearview.v1.DeleteRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getDeleteMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Reports whether a memory helped, which moves its success rate and so its rank. Fails with
     * NOT_FOUND if there is none.
     * </pre>
     */
    public io.rearview.v1.FeedbackResponse feedback(io.rearview.v1.FeedbackRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getFeedbackMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Assembles what an agent should have in its prompt, within a budget of tokens.
     * </pre>
     */
    public io.rearview.v1.BuildContextResponse buildContext(io.rearview.v1.BuildContextRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getBuildContextMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Has the LLM answer from memory, and stores both turns. Fails with FAILED_PRECONDITION,
     * and stores nothing, if the server has no LLM.
     * </pre>
     */
    public io.rearview.v1.ChatResponse chat(io.rearview.v1.ChatRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getChatMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Walks the graph that claims form, or finds the entities that meet conditions.
     * </pre>
     */
    public io.rearview.v1.ExploreResponse explore(io.rearview.v1.ExploreRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getExploreMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Sends a namespace's changes in order, until the caller cancels. It can resume from a revision,
     * across restarts too. A slow reader falls behind, and misses nothing while its changes are kept.
     * </pre>
     */
    public java.util.Iterator<io.rearview.v1.WatchResponse> watch(
        io.rearview.v1.WatchRequest request) {
      return io.grpc.stub.ClientCalls.blockingServerStreamingCall(
          getChannel(), getWatchMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do ListenableFuture-style rpc calls to service MemoryService.
   * <pre>
   * Stores and finds memories.
   * Every request names a namespace: any non-empty string of up to 256 bytes, such as "acme/alice".
   * Namespaces are matched whole and exactly, and nothing crosses from one to another. A failed call
   * carries a google.rpc.ErrorInfo whose reason is an ErrorReason. Every reply stays under the 4 MiB
   * that a stock gRPC client accepts.
   * </pre>
   */
  public static final class MemoryServiceFutureStub
      extends io.grpc.stub.AbstractFutureStub<MemoryServiceFutureStub> {
    private MemoryServiceFutureStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected MemoryServiceFutureStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new MemoryServiceFutureStub(channel, callOptions);
    }

    /**
     * <pre>
     * Stores memories, all or none, and creates the namespace if need be. When it returns they are
     * synced to disk and searchable. A bad item fails the call with INVALID_ARGUMENT, which names the
     * item and the field.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<io.rearview.v1.WriteResponse> write(
        io.rearview.v1.WriteRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getWriteMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Finds the memories that best answer a query. Its hits count as used, which is safe to repeat.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<io.rearview.v1.SearchResponse> search(
        io.rearview.v1.SearchRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getSearchMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Runs several searches, each as Search would, in any namespaces. One that fails leaves the others
     * alone.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<io.rearview.v1.BatchSearchResponse> batchSearch(
        io.rearview.v1.BatchSearchRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getBatchSearchMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Starts a job that distils a session's turns into its summary, facts, preferences, patterns and
     * experiences. The job is on disk when the call returns. Reflecting again on unchanged turns adds
     * nothing.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<io.rearview.v1.ReflectResponse> reflect(
        io.rearview.v1.ReflectRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getReflectMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Reads a job. Fails with NOT_FOUND if there is none.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<io.rearview.v1.GetJobResponse> getJob(
        io.rearview.v1.GetJobRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getGetJobMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Reads one memory, whatever its state. Fails with NOT_FOUND if there is none.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<io.rearview.v1.GetResponse> get(
        io.rearview.v1.GetRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getGetMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Pages through memories in the order in which they were first written.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<io.rearview.v1.ListResponse> list(
        io.rearview.v1.ListRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getListMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Changes some fields of a memory, and keeps the earlier version as history. Fails with NOT_FOUND
     * if there is none, and with ABORTED if expected_version is stale. Rewording or hiding a memory,
     * here or by Write, withdraws what Reflect made from it, as Delete does.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<io.rearview.v1.UpdateResponse> update(
        io.rearview.v1.UpdateRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getUpdateMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Removes memories with their history, all or none. What Reflect made from a removed memory goes
     * too, but for a fact or preference that other sources also state. Reflect does not make a removed
     * fact, preference, pattern or experience again from the same sources.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<io.rearview.v1.DeleteResponse> delete(
        io.rearview.v1.DeleteRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getDeleteMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Reports whether a memory helped, which moves its success rate and so its rank. Fails with
     * NOT_FOUND if there is none.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<io.rearview.v1.FeedbackResponse> feedback(
        io.rearview.v1.FeedbackRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getFeedbackMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Assembles what an agent should have in its prompt, within a budget of tokens.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<io.rearview.v1.BuildContextResponse> buildContext(
        io.rearview.v1.BuildContextRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getBuildContextMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Has the LLM answer from memory, and stores both turns. Fails with FAILED_PRECONDITION,
     * and stores nothing, if the server has no LLM.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<io.rearview.v1.ChatResponse> chat(
        io.rearview.v1.ChatRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getChatMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Walks the graph that claims form, or finds the entities that meet conditions.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<io.rearview.v1.ExploreResponse> explore(
        io.rearview.v1.ExploreRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getExploreMethod(), getCallOptions()), request);
    }
  }

  private static final int METHODID_WRITE = 0;
  private static final int METHODID_SEARCH = 1;
  private static final int METHODID_BATCH_SEARCH = 2;
  private static final int METHODID_REFLECT = 3;
  private static final int METHODID_GET_JOB = 4;
  private static final int METHODID_GET = 5;
  private static final int METHODID_LIST = 6;
  private static final int METHODID_UPDATE = 7;
  private static final int METHODID_DELETE = 8;
  private static final int METHODID_FEEDBACK = 9;
  private static final int METHODID_BUILD_CONTEXT = 10;
  private static final int METHODID_CHAT = 11;
  private static final int METHODID_EXPLORE = 12;
  private static final int METHODID_WATCH = 13;
  private static final int METHODID_WRITE_STREAM = 14;

  private static final class MethodHandlers<Req, Resp> implements
      io.grpc.stub.ServerCalls.UnaryMethod<Req, Resp>,
      io.grpc.stub.ServerCalls.ServerStreamingMethod<Req, Resp>,
      io.grpc.stub.ServerCalls.ClientStreamingMethod<Req, Resp>,
      io.grpc.stub.ServerCalls.BidiStreamingMethod<Req, Resp> {
    private final AsyncService serviceImpl;
    private final int methodId;

    MethodHandlers(AsyncService serviceImpl, int methodId) {
      this.serviceImpl = serviceImpl;
      this.methodId = methodId;
    }

    @java.lang.Override
    @java.lang.SuppressWarnings("unchecked")
    public void invoke(Req request, io.grpc.stub.StreamObserver<Resp> responseObserver) {
      switch (methodId) {
        case METHODID_WRITE:
          serviceImpl.write((io.rearview.v1.WriteRequest) request,
              (io.grpc.stub.StreamObserver<io.rearview.v1.WriteResponse>) responseObserver);
          break;
        case METHODID_SEARCH:
          serviceImpl.search((io.rearview.v1.SearchRequest) request,
              (io.grpc.stub.StreamObserver<io.rearview.v1.SearchResponse>) responseObserver);
          break;
        case METHODID_BATCH_SEARCH:
          serviceImpl.batchSearch((io.rearview.v1.BatchSearchRequest) request,
              (io.grpc.stub.StreamObserver<io.rearview.v1.BatchSearchResponse>) responseObserver);
          break;
        case METHODID_REFLECT:
          serviceImpl.reflect((io.rearview.v1.ReflectRequest) request,
              (io.grpc.stub.StreamObserver<io.rearview.v1.ReflectResponse>) responseObserver);
          break;
        case METHODID_GET_JOB:
          serviceImpl.getJob((io.rearview.v1.GetJobRequest) request,
              (io.grpc.stub.StreamObserver<io.rearview.v1.GetJobResponse>) responseObserver);
          break;
        case METHODID_GET:
          serviceImpl.get((io.rearview.v1.GetRequest) request,
              (io.grpc.stub.StreamObserver<io.rearview.v1.GetResponse>) responseObserver);
          break;
        case METHODID_LIST:
          serviceImpl.list((io.rearview.v1.ListRequest) request,
              (io.grpc.stub.StreamObserver<io.rearview.v1.ListResponse>) responseObserver);
          break;
        case METHODID_UPDATE:
          serviceImpl.update((io.rearview.v1.UpdateRequest) request,
              (io.grpc.stub.StreamObserver<io.rearview.v1.UpdateResponse>) responseObserver);
          break;
        case METHODID_DELETE:
          serviceImpl.delete((io.rearview.v1.DeleteRequest) request,
              (io.grpc.stub.StreamObserver<io.rearview.v1.DeleteResponse>) responseObserver);
          break;
        case METHODID_FEEDBACK:
          serviceImpl.feedback((io.rearview.v1.FeedbackRequest) request,
              (io.grpc.stub.StreamObserver<io.rearview.v1.FeedbackResponse>) responseObserver);
          break;
        case METHODID_BUILD_CONTEXT:
          serviceImpl.buildContext((io.rearview.v1.BuildContextRequest) request,
              (io.grpc.stub.StreamObserver<io.rearview.v1.BuildContextResponse>) responseObserver);
          break;
        case METHODID_CHAT:
          serviceImpl.chat((io.rearview.v1.ChatRequest) request,
              (io.grpc.stub.StreamObserver<io.rearview.v1.ChatResponse>) responseObserver);
          break;
        case METHODID_EXPLORE:
          serviceImpl.explore((io.rearview.v1.ExploreRequest) request,
              (io.grpc.stub.StreamObserver<io.rearview.v1.ExploreResponse>) responseObserver);
          break;
        case METHODID_WATCH:
          serviceImpl.watch((io.rearview.v1.WatchRequest) request,
              (io.grpc.stub.StreamObserver<io.rearview.v1.WatchResponse>) responseObserver);
          break;
        default:
          throw new AssertionError();
      }
    }

    @java.lang.Override
    @java.lang.SuppressWarnings("unchecked")
    public io.grpc.stub.StreamObserver<Req> invoke(
        io.grpc.stub.StreamObserver<Resp> responseObserver) {
      switch (methodId) {
        case METHODID_WRITE_STREAM:
          return (io.grpc.stub.StreamObserver<Req>) serviceImpl.writeStream(
              (io.grpc.stub.StreamObserver<io.rearview.v1.WriteResponse>) responseObserver);
        default:
          throw new AssertionError();
      }
    }
  }

  public static final io.grpc.ServerServiceDefinition bindService(AsyncService service) {
    return io.grpc.ServerServiceDefinition.builder(getServiceDescriptor())
        .addMethod(
          getWriteMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              io.rearview.v1.WriteRequest,
              io.rearview.v1.WriteResponse>(
                service, METHODID_WRITE)))
        .addMethod(
          getWriteStreamMethod(),
          io.grpc.stub.ServerCalls.asyncBidiStreamingCall(
            new MethodHandlers<
              io.rearview.v1.WriteRequest,
              io.rearview.v1.WriteResponse>(
                service, METHODID_WRITE_STREAM)))
        .addMethod(
          getSearchMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              io.rearview.v1.SearchRequest,
              io.rearview.v1.SearchResponse>(
                service, METHODID_SEARCH)))
        .addMethod(
          getBatchSearchMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              io.rearview.v1.BatchSearchRequest,
              io.rearview.v1.BatchSearchResponse>(
                service, METHODID_BATCH_SEARCH)))
        .addMethod(
          getReflectMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              io.rearview.v1.ReflectRequest,
              io.rearview.v1.ReflectResponse>(
                service, METHODID_REFLECT)))
        .addMethod(
          getGetJobMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              io.rearview.v1.GetJobRequest,
              io.rearview.v1.GetJobResponse>(
                service, METHODID_GET_JOB)))
        .addMethod(
          getGetMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              io.rearview.v1.GetRequest,
              io.rearview.v1.GetResponse>(
                service, METHODID_GET)))
        .addMethod(
          getListMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              io.rearview.v1.ListRequest,
              io.rearview.v1.ListResponse>(
                service, METHODID_LIST)))
        .addMethod(
          getUpdateMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              io.rearview.v1.UpdateRequest,
              io.rearview.v1.UpdateResponse>(
                service, METHODID_UPDATE)))
        .addMethod(
          getDeleteMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              io.rearview.v1.DeleteRequest,
              io.rearview.v1.DeleteResponse>(
                service, METHODID_DELETE)))
        .addMethod(
          getFeedbackMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              io.rearview.v1.FeedbackRequest,
              io.rearview.v1.FeedbackResponse>(
                service, METHODID_FEEDBACK)))
        .addMethod(
          getBuildContextMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              io.rearview.v1.BuildContextRequest,
              io.rearview.v1.BuildContextResponse>(
                service, METHODID_BUILD_CONTEXT)))
        .addMethod(
          getChatMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              io.rearview.v1.ChatRequest,
              io.rearview.v1.ChatResponse>(
                service, METHODID_CHAT)))
        .addMethod(
          getExploreMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              io.rearview.v1.ExploreRequest,
              io.rearview.v1.ExploreResponse>(
                service, METHODID_EXPLORE)))
        .addMethod(
          getWatchMethod(),
          io.grpc.stub.ServerCalls.asyncServerStreamingCall(
            new MethodHandlers<
              io.rearview.v1.WatchRequest,
              io.rearview.v1.WatchResponse>(
                service, METHODID_WATCH)))
        .build();
  }

  private static abstract class MemoryServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoFileDescriptorSupplier, io.grpc.protobuf.ProtoServiceDescriptorSupplier {
    MemoryServiceBaseDescriptorSupplier() {}

    @java.lang.Override
    public com.google.protobuf.Descriptors.FileDescriptor getFileDescriptor() {
      return io.rearview.v1.MemoryServiceOuterClass.getDescriptor();
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.ServiceDescriptor getServiceDescriptor() {
      return getFileDescriptor().findServiceByName("MemoryService");
    }
  }

  private static final class MemoryServiceFileDescriptorSupplier
      extends MemoryServiceBaseDescriptorSupplier {
    MemoryServiceFileDescriptorSupplier() {}
  }

  private static final class MemoryServiceMethodDescriptorSupplier
      extends MemoryServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoMethodDescriptorSupplier {
    private final java.lang.String methodName;

    MemoryServiceMethodDescriptorSupplier(java.lang.String methodName) {
      this.methodName = methodName;
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.MethodDescriptor getMethodDescriptor() {
      return getServiceDescriptor().findMethodByName(methodName);
    }
  }

  private static volatile io.grpc.ServiceDescriptor serviceDescriptor;

  public static io.grpc.ServiceDescriptor getServiceDescriptor() {
    io.grpc.ServiceDescriptor result = serviceDescriptor;
    if (result == null) {
      synchronized (MemoryServiceGrpc.class) {
        result = serviceDescriptor;
        if (result == null) {
          serviceDescriptor = result = io.grpc.ServiceDescriptor.newBuilder(SERVICE_NAME)
              .setSchemaDescriptor(new MemoryServiceFileDescriptorSupplier())
              .addMethod(getWriteMethod())
              .addMethod(getWriteStreamMethod())
              .addMethod(getSearchMethod())
              .addMethod(getBatchSearchMethod())
              .addMethod(getReflectMethod())
              .addMethod(getGetJobMethod())
              .addMethod(getGetMethod())
              .addMethod(getListMethod())
              .addMethod(getUpdateMethod())
              .addMethod(getDeleteMethod())
              .addMethod(getFeedbackMethod())
              .addMethod(getBuildContextMethod())
              .addMethod(getChatMethod())
              .addMethod(getExploreMethod())
              .addMethod(getWatchMethod())
              .build();
        }
      }
    }
    return result;
  }
}
