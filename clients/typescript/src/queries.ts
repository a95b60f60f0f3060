import {
  type MetadataCondition,
  Op,
  QueryType,
  type SubQuery,
} from "./generated/index.rearview.v1.js";
import type { Input, Vector } from "./input.js";

/** The options of every sub-query. */
export interface SubQueryOptions {
  /** Its weight beside the others. Defaults to 1, and 0 turns the sub-query off. */
  weight?: number | undefined;
}

/** The options of a sub-query by entities. */
export interface EntityQueryOptions extends SubQueryOptions {
  /** Also match the entities that claims relate to these, up to so many steps away. */
  hops?: number | undefined;
}

/** Makes the weighted sub-queries for a search's `queries`. */
export const subQuery = {
  /** By meaning: of a text, which the server embeds, or of your own embedding. */
  vector(query: string | Vector, options: SubQueryOptions = {}): Input<SubQuery> {
    const sought = typeof query === "string" ? { text: query } : { vector: query };
    return { ...options, type: QueryType.VECTOR, ...sought };
  },

  /** By words. */
  keyword(text: string, options: SubQueryOptions = {}): Input<SubQuery> {
    return { ...options, type: QueryType.KEYWORD, text };
  },

  /** By the entity of this name. */
  entity(name: string, options: EntityQueryOptions = {}): Input<SubQuery> {
    return { ...options, type: QueryType.ENTITY, entity: name };
  },

  /** By the entities that the server finds in a text. */
  entitiesIn(text: string, options: EntityQueryOptions = {}): Input<SubQuery> {
    return { ...options, type: QueryType.ENTITY, text };
  },
};

type Scalar = string | number | bigint | boolean | null;
type Ordered = string | number | bigint;

/** The comparisons of one metadata key. Values of different types are never equal or ordered. */
export interface ConditionBuilder {
  /** Equal. */
  eq(value: Scalar): Input<MetadataCondition>;
  /** Not equal, which holds for a memory that lacks the key. */
  ne(value: Scalar): Input<MetadataCondition>;
  /** Less than. */
  lt(value: Ordered): Input<MetadataCondition>;
  /** Less than or equal. */
  lte(value: Ordered): Input<MetadataCondition>;
  /** Greater than. */
  gt(value: Ordered): Input<MetadataCondition>;
  /** Greater than or equal. */
  gte(value: Ordered): Input<MetadataCondition>;
  /** Equal to one of these. */
  in(values: readonly Scalar[]): Input<MetadataCondition>;
}

/** Starts a condition for a filter's `metadata`, as in `where("order.total").gte(100)`. */
export function where(key: string): ConditionBuilder {
  const compare = (op: Op) => (value: Scalar | readonly Scalar[]) => ({ key, op, value });
  return {
    eq: compare(Op.EQ),
    ne: compare(Op.NE),
    lt: compare(Op.LT),
    lte: compare(Op.LTE),
    gt: compare(Op.GT),
    gte: compare(Op.GTE),
    in: compare(Op.IN),
  };
}
