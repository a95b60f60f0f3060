package io.rearview;

import io.rearview.v1.QueryType;
import io.rearview.v1.SubQuery;

/**
 * Makes the sub-queries of a weighted search. A hit's score is their weighted mean. A weight is
 * finite and not negative, and 1 if left out.
 */
public final class SubQueries {
  private SubQueries() {}

  /**
   * Matches by meaning.
   *
   * @param text what the server is to embed
   * @return the sub-query
   */
  public static SubQuery vector(String text) {
    return vector(text, 1);
  }

  /**
   * Matches by meaning.
   *
   * @param text what the server is to embed
   * @param weight how much it counts
   * @return the sub-query
   */
  public static SubQuery vector(String text, double weight) {
    return of(QueryType.QUERY_TYPE_VECTOR, weight).setText(text).build();
  }

  /**
   * Matches by an embedding of your own.
   *
   * @param embedding of the namespace's dimension
   * @return the sub-query
   */
  public static SubQuery vector(float[] embedding) {
    return vector(embedding, 1);
  }

  /**
   * Matches by an embedding of your own.
   *
   * @param embedding of the namespace's dimension
   * @param weight how much it counts
   * @return the sub-query
   */
  public static SubQuery vector(float[] embedding, double weight) {
    SubQuery.Builder query = of(QueryType.QUERY_TYPE_VECTOR, weight);
    for (float component : embedding) {
      query.addVector(component);
    }
    return query.build();
  }

  /**
   * Matches by words, with BM25.
   *
   * @param text the words
   * @return the sub-query
   */
  public static SubQuery keyword(String text) {
    return keyword(text, 1);
  }

  /**
   * Matches by words, with BM25.
   *
   * @param text the words
   * @param weight how much it counts
   * @return the sub-query
   */
  public static SubQuery keyword(String text, double weight) {
    return of(QueryType.QUERY_TYPE_KEYWORD, weight).setText(text).build();
  }

  /**
   * Matches by one entity.
   *
   * @param name its name or alias
   * @return the sub-query
   */
  public static SubQuery entity(String name) {
    return entity(name, 1);
  }

  /**
   * Matches by one entity.
   *
   * @param name its name or alias
   * @param weight how much it counts
   * @return the sub-query
   */
  public static SubQuery entity(String name, double weight) {
    return of(QueryType.QUERY_TYPE_ENTITY, weight).setEntity(name).build();
  }

  /**
   * Matches by the entities that a text names.
   *
   * @param text where the server is to find them
   * @return the sub-query
   */
  public static SubQuery entitiesIn(String text) {
    return entitiesIn(text, 1);
  }

  /**
   * Matches by the entities that a text names.
   *
   * @param text where the server is to find them
   * @param weight how much it counts
   * @return the sub-query
   */
  public static SubQuery entitiesIn(String text, double weight) {
    return of(QueryType.QUERY_TYPE_ENTITY, weight).setText(text).build();
  }

  private static SubQuery.Builder of(QueryType type, double weight) {
    return SubQuery.newBuilder().setType(type).setWeight(weight);
  }
}
