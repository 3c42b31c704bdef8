// The word classes of instructions. A command is required only where these recognise an unrestricted imperative, so
// a missing verb makes a command unclear. Thai, Japanese and Chinese have no word boundaries, and match anywhere.

const createPattern = (source: string): RegExp => new RegExp(source.replace(/\s*\n\s*/g, ''), 'iu');

const VERBS = new Set(
  `abort activate add analyse analyze apply archive assemble attach audit back benchmark bootstrap boot bring build bump
  bundle calculate call capture cat check checkout classify clean clear clone close collect combine commit compare compile
  compress compute configure confirm connect convert copy count create decide decode delete deploy detect determine diff discover
  display do download drop dump edit emit enable encode ensure enter enumerate evaluate examine execute export extract fetch
  fill filter find finish fix flush fmt format gather generate get grab identify import index init initialise initialize inspect
  install invoke issue kick launch lint list load locate log look make mark measure merge migrate monitor move notify obtain
  open pack package parse perform pipe plan post prefer prepare preview print probe process produce profile prune publish pull push
  query read re-run rebase rebuild record refresh regenerate register release reload remove rename render replace report
  reproduce rerun reset resolve restart restore retrieve review rotate run save scaffold scan score search seed send set
  ship show sign smoke-test snapshot sort split stage start stop store submit summarise summarize switch sync tag take test
  transform trigger type type-check typecheck understand unpack update upgrade upload use validate verify view wait watch
  write zip`.split(/\s+/),
);
const NON_VERB =
  /^(a|an|the|this|that|these|those|it|they|we|i|you|your|for|on|in|with|from|to|of|at|by|as|if|when|and|or|but|is|are|not|no|all|each|both|like|under|behind|below|above|option|method|approach|where|while|once|after|before|since|because|given|upon|during|only|maybe|perhaps|instead|until|whether|what|how|why|which|about|over|inside|without|\w+(ing|ed|[^s]s))$/;
const DETERMINER = /^(the|an?|it|them|all|each|every|your|this|these|any)$/;

export const UNSEGMENTED_SCRIPT = /[\p{sc=Thai}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u;

/** Words before an imperative that only order or stress it. */
export const PREAMBLE = createPattern(`^(?:[^\\p{L}\\uE000]+|[a-z][.)]\\s|(?:
  first(?:ly)?|second|third|then|next|finally|last(?:ly)?|now|always|also|and|so|please|just|simply|immediately|again|
  afterwards?|after that|important|critical|required|mandatory|action|step \\d+|(?:be|make) sure (?:to|that you|you)|
  either|whether or not [^,]{1,40},|(?:do not|don't) forget:|remember to|for (?:each|every) [^,:]{1,60}[,:]|it is (?:essential|mandatory|required|necessary|important) to|(?:do not|don't|never) (?:forget|fail|neglect) to|(?:start|begin|finish|end) by|
  (?:you|claude|the agent|we)(?:'ll| will)? (?:must|should|shall|need to|have to|has to)(?! ?(?:not|never|n't))
  )(?![\\p{L}-]))*`);

export const CONDITION = createPattern(`\\b(?:
  if|unless|when|whenever|in case|optional(?:ly)?|conditional(?:ly|s)|(?:as|where) (?:needed|necessary|required|appropriate|applicable)|
  only (?:on|for|in|with|after|once|where|at|during|the first)|on (?:failure|error|request|demand)|provided that|assuming|
  as long as|should (?:it|the|you|this|there)|depending|(?<=^\\W*)(?:for any|after (?:an?|any)(?= ))|
  for (?:each|every) (?:\\w+ed|failing|new|missing|[\\w ]{1,30} (?:that|which|with|without|found))|except (?:on|for|in)|one-time|for (?:\\w+/)?(?:troubleshooting|debugging)(?=\\))|first (?:time|use|run)|
  rarely|sometimes|occasionally|si|wenn|falls|opcional)\\b|\\bonly\\W*$|
  ถ้า|หาก|กรณี|เฉพาะ|ไม่บังคับ|場合|なら|れば|たら|ときは|時は|必要に応じ|任意|オプション|如果|若|可选|需要时`);
/** An "if" or "when" that introduces a question, a point in time or a failure handler. */
const FALSE_CONDITION = new RegExp(
  createPattern(`\\b(?:
  (?:check|see|verify|test|determine|find out|confirm|detect|learn|know|decide|shows?|tells? you)(?:ing)? (?:if|when)|
  even (?:if|when)|(?:stop|abort|halt|fail|exit|bail out)\\w*(?: \\w+){0,3} (?:if|when|unless|on (?:failure|error))|
  when (?:[\\w']+ ){0,5}?(?:(?:is |are |has |have |'re )?(?:over|done|finished|complete|completed|ready)|
  finishes|completes|ends|returns|passes|succeeds)(?=\\s*(?:,|$))|not optional)`).source,
  'giu',
);
export const HEDGE = createPattern(
  `\\b(?:can|could|may|might|consider|feel free|no need|need not|(?:not|don't) (?:need|have) to)\\b|^\\W*recommended:|อาจ|สามารถ|できます|可以`,
);
export const EXAMPLE = createPattern(
  `\\b(?:e\\.g|for (?:example|instance)|such as|examples?(?=\\W*$|\\W*\\uE000)|something like|like(?= \\uE000| this|:)|
  for reference|usage(?=\\W*$))|เช่น|ตัวอย่าง|例えば|例[:：]|例如`,
);
/** Someone else runs the command, or the model only writes it. */
export const DELEGATION = createPattern(`\\b(?:
  suggest|recommend|propose|offer|mention|advise|remind|explain|quote|tell|instruct|
  (?:ask|have|let|point) (?:the user|users|them)|(?:show|give|hand) (?:the user|users|them)(?! what| the (?!command))|(?:for )?the user (?:to|runs|should|must|can|will)|
  (?<!\\w )(?:show|display|print|give|provide|build|construct|compose|prepare) (?:(?!with|using)\\w+ ){0,2}commands?(?=\\W*$)|
  (?:reply|respond|answer)(?= with|\\W*$)|replace \\uE000 with|
  (?:add|append|put|paste|write|save|insert|include|print) (?:this|these|the following|\\uE000))\\b|
  \\b(?:create|write|add) (?:an? (?:\\w+ )?(?:script|hook|alias|file)|(?:the file )?\\uE000)(?: \\w+){0,3}\\W*$|แนะนำ|บอกผู้ใช้|ให้ผู้ใช้`);
export const NEGATION = createPattern(
  `\\b(?:never|not|no|\\w+n't|cannot|avoid|refrain|nunca|jamais|niemals|nicht)\\b|ห้าม|อย่า(?!ง)|ไม่|ない|禁止|不要|切勿`,
);
export const FAILURE = createPattern(
  `\\b(?:fail(?:s|ed|ures?)?|errors?|\\w+ issues|problems?|conflicts?|broken|stuck|missing|denied|timeouts?|not found)\\b|ล้มเหลว|エラー`,
);
/** A label for something beside the task. */
export const ASIDE_LABEL = createPattern(
  `^\\W*(?:tips?|notes?|hints?|warning|caution|background|bonus|extra|nice to have|advanced|troubleshooting|debugging|rollback|undo|anti-?patterns?)\\W*$`,
);
/** Marks a command as a replacement for the previous one. */
export const SUBSTITUTION = createPattern(`^\\W*(?:or|else)\\b|\\b(?:
  alternative(?:ly)?|otherwise|instead(?! of)|fall(?:s|ing)?[ -]?back|failing that|equivalent(?:ly)?|can also|also works?|
  (?:works|fine|acceptable) (?:too|as well)|unavailable|(?:not|\\w+n't) (?:installed|available|have(?! to))|is missing
  )\\b|หรือ(?!ไม่)|แทน|または|代わり|或`);
/** The members of the following list or code block are options. */
export const CHOICE = createPattern(`\\b(?:
  (?:one|any|whichever) of|either|choose|pick|select one|whichever|depending|based on|according to|appropriate|relevant|
  matching|that (?:matches|applies|fits)|options?|alternatives|variants?|for (?:your|the) (?:\\w+ )?(?:platform|os|language|stack)
  )\\b|เลือก|いずれか|任选`);
/** All members of the following list or code block must run. */
export const TOTALITY = createPattern(
  `\\b(?:run (?:all|each|every)|all of|both|in (?:this )?(?:order|sequence|parallel)|sequentially)\\b|ตามลำดับ|順に`,
);
/** A sentence that makes its step, or the command beside it, optional. */
export const WAIVER = createPattern(`
  (?<!(?:not|never|n't) )\\b(?:skip|omit|leave) (?:this|it|that|these|the step|if|when|unless|for|on)\\b|
  (?<!(?:not|never|n't) )\\b(?:be (?:skipped|omitted|left out)|skip\\W*$)|^\\W*optional|
  ^\\W*(?:note\\W+)?(?:this|that|it)(?: step| one| command| part)?(?:'s| is| applies| matters)\\b.{0,30}\\b
  (?:optional|only|(?<=applies )to|unnecessary|not (?:needed|necessary|required)|for \\w+ (?:projects|users)|(?:needed|required|necessary) (?:if|when|for|on))\\b|
  (?:not|n't) bother\\b|\\b(?:it|this) only (?:matters|applies|works)\\b|\\b(?:already|exists)\\b.*\\b(?:next step|move on)\\b|
  ^\\W*(?:only (?:for|on|in|if|when|needed|necessary|required|applies)|(?:not )?(?:needed|necessary|required) (?:only|if|when|for|on)|unnecessary|no need)\\b|
  \\b(?:do|run) (?:this|it|so)(?: step)? (?:only|just|if|when|unless)\\b|\\bonly (?:do|run|needs?(?: to \\w+)?) (?:this|it)\\b|
  (?:not|n't|never) (?:need|require|bother with) (?:to \\w+ )?(?:this|it)\\b|^[(\\s]*(?:\\w+ ){1,3}only\\W*$|ข้าม(?:ขั้น|ได้)|省略|スキップ|跳过`);

/** Whether `text` starts with a verb in the imperative. A verb that is not listed needs a determiner after it. */
export function isImperative(text: string): boolean {
  const clause = text.replace(PREAMBLE, '').toLowerCase();
  const [first = '', second = ''] = clause.split(/[^\p{L}\uE000-]+/u, 2);
  if (/^(is|are|was|were|has|will|can|may)$/.test(second)) return false;
  return VERBS.has(first) || (/^[a-z-]+$/.test(first) && !NON_VERB.test(first) && DETERMINER.test(second));
}

/** The words of `text` that state a condition. */
export const findCondition = (text: string): string | undefined =>
  CONDITION.exec(text.replace(FALSE_CONDITION, ''))?.[0];

/** The start of a phrase that says when, where or why. */
export const ADVERBIAL =
  /^(?:after|before|once|when|where|from|in|inside|at|within|on|for|with|without|under|using|to|while|during|that|instead of|rather than)\b/i;

/** The text before a command, without earlier clauses, labels and preamble. */
export function getLastClause(before: string): string {
  const boundary =
    /;|[:：—–→](?=\s*[^\s:：])|\s-(?=\s+\S)|(?:,|,? but|,? and) (?=never|do not|don't)|(?<=^(?:never|do not|don't) \w+ \uE000), (?=run|use)/i;
  return (before.split(boundary).at(-1) ?? '').replace(PREAMBLE, '');
}
