// Built from templates/js by `make bundles`. Do not edit.
"use strict";(()=>{function el(tag2,attributes={},...children){const element=document.createElement(tag2);for(const[name,value]of Object.entries(
attributes)){if(typeof value==="function")element.addEventListener(name,value);else if(value!==false&&value!==null)element.
setAttribute(name,value===true?"":String(value))}return fill(element,...children)}function fill(element,...children){element.
replaceChildren(...children.filter(Boolean));return element}function byId(id,_type){return document.getElementById(id)}function facts(rows){
const told2=rows.filter(([,value])=>value);return el("dl",{class:"facts"},...told2.flatMap(([name,...value])=>[el("dt",{},
name),el("dd",{},...value)]))}function muted(...children){return el("span",{class:"muted"},...children)}function swatch(shade){
return el("i",{class:"swatch","data-shade":shade})}function joined(items,separator=", "){return el("span",{},...items.filter(
Boolean).flatMap((item2,n)=>n?[separator,item2]:[item2]))}function keepingFocus(replace){const id=document.activeElement?.
id;replace();if(id&&document.activeElement?.id!==id)document.getElementById(id)?.focus({preventScroll:true})}var UTF8=new TextDecoder("utf-8",{ignoreBOM:true});function fromMessagePack(buffer){const view=new DataView(buffer);let end=0;
const take=bytes2=>{end+=bytes2;return end-bytes2};const uint8=()=>view.getUint8(take(1));const uint16=()=>view.getUint16(
take(2));const uint32=()=>view.getUint32(take(4));const bytes=length=>new Uint8Array(buffer,take(length),length);const text=length=>UTF8.
decode(bytes(length));const array=length=>Array.from({length},value);const map=length=>Object.fromEntries(Array.from({length},
()=>array(2)));const finite=number2=>Number.isFinite(number2)?number2:null;const byTag=new Map([[192,()=>null],[194,()=>false],
[195,()=>true],[196,()=>bytes(uint8())],[197,()=>bytes(uint16())],[198,()=>bytes(uint32())],[202,()=>finite(view.getFloat32(
take(4)))],[203,()=>finite(view.getFloat64(take(8)))],[204,uint8],[205,uint16],[206,uint32],[207,()=>Number(view.getBigUint64(
take(8)))],[208,()=>view.getInt8(take(1))],[209,()=>view.getInt16(take(2))],[210,()=>view.getInt32(take(4))],[211,()=>Number(
view.getBigInt64(take(8)))],[217,()=>text(uint8())],[218,()=>text(uint16())],[219,()=>text(uint32())],[220,()=>array(uint16())],
[221,()=>array(uint32())],[222,()=>map(uint16())],[223,()=>map(uint32())]]);function value(){const tag2=uint8();if(tag2<
128)return tag2;if(tag2<144)return map(tag2-128);if(tag2<160)return array(tag2-144);if(tag2<192)return text(tag2-160);if(tag2>=
224)return tag2-256;const read=byTag.get(tag2);if(!read)throw new Error(`a record has the unknown type 0x${tag2.toString(
16)}`);return read()}return value()}var ARRAYS={uint8:Uint8Array,uint16:Uint16Array,int32:Int32Array,float32:Float32Array};var KEPT_FILES=48;var TIMEOUT_MILLISECONDS=12e4;
var pending=new Set;var isAdmin="admin"in document.documentElement.dataset;var label=({names,codes},row)=>names[codes[row]];
async function load(path){const script=document.createElement("script");const timer=setTimeout(abandonLoads,TIMEOUT_MILLISECONDS);
let fail=()=>{};try{await new Promise((resolve,reject)=>{script.onload=resolve;script.onerror=fail=()=>reject(new Error(
`${path} cannot be loaded`));pending.add(fail);script.src=path;document.head.append(script)});if(script.value===void 0)throw new Error(
`${path} is damaged`);return await unpacked(script.value)}finally{clearTimeout(timer);pending.delete(fail);script.remove()}}
function abandonLoads(){window.stop();for(const fail of pending)fail()}async function unpacked(value){if(value?.constructor!==
Object)return value;if(typeof value.packed==="string"){const stream=new Blob([fromBase64(value.data)]).stream().pipeThrough(
new DecompressionStream("deflate"));const content=new Response(stream);if(value.packed==="json")return content.json();const buffer=await content.
arrayBuffer();return value.packed==="msgpack"?fromMessagePack(buffer):new ARRAYS[value.packed](buffer)}const nested=Object.
keys(value).filter(key=>value[key]?.constructor===Object);const values=await Promise.all(nested.map(key=>unpacked(value[key])));
return Object.assign(value,Object.fromEntries(nested.map((key,n)=>[key,values[n]])))}function fromBase64(text){if("fromB\
ase64"in Uint8Array)return Uint8Array.fromBase64(text);const binary=atob(text);const bytes=new Uint8Array(binary.length);
for(let n=0;n<bytes.length;n++)bytes[n]=binary.charCodeAt(n);return bytes}var Generation=class{#files=new Map;constructor(name){
this.name=name}file(name){const loading=this.#files.get(name)??load(`data/${this.name}/${name}.js`);this.#files.delete(name);
this.#files.set(name,loading);if(this.#files.size>KEPT_FILES)this.#files.delete([...this.#files.keys()][0]);loading.catch(
()=>this.#files.delete(name));return loading}status=()=>this.file("status");colours=()=>this.file("colours");squares=()=>this.
file("squares");index=()=>this.file("index");ids=()=>this.file("ids");words=()=>this.file("words");figures=()=>this.file(
"figures");advice=()=>this.file("advice");ended=()=>this.file("ended");nodes=()=>this.file("nodes");changes=()=>this.file(
"changes");reservations=()=>this.file("reservations");job=async number2=>{const job=await this.#record("jobs",number2,"J\
ob",{parts:"Part",tables:"Table",members:"Member"});const{sources,jobs,fields}=await this.index();const first=sources[jobs.
source.codes[number2]];const caveats2=job.caveats<0?[]:await this.#row("caveats",first.caveats+job.caveats);job.caveats=
caveats2.map(row=>named(fields.Caveat,row));if(job.request>=0)job.request+=first.requests;return job};request=async job=>job.
request<0?null:this.#record("requests",job.request,"Request",{asks:"Ask"});node=number2=>this.#record("nodes",number2,"N\
ode",{gpus:"Gpu"});async#row(shards,number2){const{shard:shard2}=await this.index();return(await this.file(`${shards}-${Math.
floor(number2/shard2)}`))[number2%shard2]}async#record(shards,number2,type,lists){const{fields}=await this.index();const record=named(
fields[type],await this.#row(shards,number2));for(const[field,kind]of Object.entries(lists)){record[field]=record[field].
map(row=>named(fields[kind],row))}return record}};function named(fields,row){return Object.fromEntries(fields.map(([field,
usual],n)=>[field,n<row.length?row[n]:usual]))}var UNKNOWN="unknown";var FORMATS=[0,1,2,3].map(digits=>new Intl.NumberFormat("en-US",{maximumFractionDigits:digits}));function isKnown(value){
return typeof value==="number"&&!Number.isNaN(value)}function number(value,digits=3){return isKnown(value)?FORMATS[digits].
format(value):UNKNOWN}function percent(ratio){return isKnown(ratio)?`${number(ratio*100,0)} %`:UNKNOWN}function count(value,noun){
return`${number(value)} ${noun}${value===1?"":"s"}`}function cost(hours){if(!isKnown(hours)||hours>=10)return number(hours,
0);return hours>0&&hours<.05?"under 0.1":number(hours,1)}function duration(seconds2){if(!isKnown(seconds2))return UNKNOWN;
const whole=Math.max(Math.floor(seconds2),0);if(whole<3600)return whole<60?`${whole} s`:`${Math.floor(whole/60)} min`;const[
large,unit,small,lesser]=whole<86400?[3600,"h",60,"min"]:[86400,"d",3600,"h"];const rest=Math.floor(whole%large/small);return`${number(
Math.floor(whole/large))} ${unit}${rest?` ${rest} ${lesser}`:""}`}function timeLimit(seconds2){if(!isKnown(seconds2))return UNKNOWN;
const amounts={d:seconds2/86400,h:seconds2/3600%24,min:seconds2/60%60,s:seconds2%60};const parts2=Object.entries(amounts).
filter(([,amount])=>amount>=1);return parts2.map(([unit,amount])=>`${number(Math.floor(amount))} ${unit}`).join(" ")||"0\
 s"}function size(bytes){if(!isKnown(bytes))return UNKNOWN;const power=Math.min(Math.floor(Math.log2(Math.max(bytes,1))/
10),5);return`${number(bytes/1024**power,1)} ${["B","KiB","MiB","GiB","TiB","PiB"][power]}`}function sizeAndPeak(now,peak){
if(!isKnown(peak))return size(now);return isKnown(now)?`${size(now)}, peak ${size(peak)}`:`peak ${size(peak)}`}function moment(seconds2,parts2={
dateStyle:"medium",timeStyle:"short"}){return isKnown(seconds2)?new Date(seconds2*1e3).toLocaleString("en-GB",parts2):UNKNOWN}
function shortId(id){return id.replace(/^([\d.]+(?=#)|[^.#]+)[^#]*(#[^#]+)(?:#\d+)?$/,"$1$2")}var root=document.documentElement;var shown=new WeakMap;function follow(show){let current="";let pause=5;let busy=false;
let timer=0;async function adopt(name){const generation=new Generation(name);const status=await generation.status();if(status.
code!==root.dataset.code)return location.reload();pause=Math.min(Math.max(status.interval/10,1),30);await show(generation);
current=root.dataset.generation=name;root.dataset.ready=""}async function poll(known){if(busy)return;busy=true;clearTimeout(
timer);let wait=0;try{const name=known??await load(`data/current.js?${Date.now()}`);if(name!==current)await adopt(name);
wait=pause}catch(error){console.warn(error);wait=known?0:pause}busy=false;timer=setTimeout(()=>poll(),wait*1e3)}document.
addEventListener("visibilitychange",()=>document.hidden||poll());setInterval(showAges,1e3);showAges();poll(root.dataset.
generation)}function showFragments(fragments,tab){keepingFocus(()=>{for(const[id,html]of Object.entries(fragments)){const element=byId(
id);if(shown.get(element)===html)continue;const wasOpen=element.querySelector("details[open]");element.innerHTML=html;element.
querySelector("details")?.toggleAttribute("open",Boolean(wasOpen));shown.set(element,html)}});for(const link2 of byId("t\
abs").querySelectorAll("a"))link2.ariaCurrent=link2.dataset.tab===tab?"page":null;showAges()}function showAges(){const now=Date.
now()/1e3;for(const time of document.querySelectorAll("time")){const age=now-Date.parse(time.dateTime)/1e3;const text=age<
-120?`at ${time.title}`:age<60?"just now":`${duration(age)} ago`;if(time.textContent!==text)time.textContent=text}for(const notice of byId(
"notices").querySelectorAll("p"))notice.hidden=now<Number(notice.dataset.from??0);root.toggleAttribute("data-stale",Boolean(
byId("notices").querySelector("p:not([hidden])")))}var TYPING_PAUSE_MILLISECONDS=1500;var seen=new Map;function setting(name){return new URLSearchParams(location.hash.slice(
1)).get(name)??""}function isOn(name){return!["","0","false","no","off"].includes(setting(name).toLowerCase())}function change(changes,{
replace=false,step="",quietly=false}={}){const all={...Object.fromEntries(new URLSearchParams(location.hash.slice(1))),...changes};
const next=address(location.href.split("#")[0],all);if(next===location.href)return;if(replace||step&&step===history.state)
history.replaceState(history.state,"",next);else history.pushState(step,"",next);if(quietly)for(const[name,value]of Object.
entries(changes))seen.set(name,value);else dispatchEvent(new PopStateEvent("popstate"))}function onChange(name,react){seen.
set(name,setting(name));addEventListener("popstate",()=>{if(seen.get(name)!==setting(name))react();seen.set(name,setting(
name))})}function address(page2,settings){const hash=new URLSearchParams(Object.entries(settings).filter(([,value])=>value)).
toString();return hash?`${page2}#${hash}`:page2}function query(values){const terms=Object.entries(values).map(([field,value])=>`${field}\
:${/^[\w.@-]+$/.test(value)?value:JSON.stringify(value)}`);return terms.join(" ")}var jobAddress=(source,id)=>address("j\
ob.html",{source,id});var nodeAddress=(name,source="")=>address("node.html",{name,source});var jobLink=(source,id,text)=>el(
"a",{href:jobAddress(source,id)},text||shortId(id));var nodeLink=(name,source)=>el("a",{href:nodeAddress(name,source)},name);
var jobsLink=(values,text)=>el("a",{href:address("jobs.html",{q:query(values)})},text);var userLink=user=>jobsLink({user},
user||"unknown");function bindSearch(input){let[began,lastKey,timer]=[0,0,0];const send=()=>{clearTimeout(timer);change(
{q:input.value},{step:`search ${began}`})};input.value=setting("q");input.addEventListener("input",()=>{if(Date.now()-lastKey>
TYPING_PAUSE_MILLISECONDS)began=Math.max(Date.now(),began+1);lastKey=Date.now();clearTimeout(timer);timer=setTimeout(send,
100)});input.addEventListener("change",()=>{send();lastKey=0});onChange("q",()=>{if(input.value===setting("q"))return;clearTimeout(
timer);input.value=setting("q");lastKey=0})}var CHOICE=/(?:\[[^\]]*\]|[^,])+/g;var STEP=/^(\d[\d_+]*)\.(?:batch|extern|interactive)$/;var SPAN=/[[,](\d+)(?:-(\d+)(?::([1-9]\d*))?)?/g;
function patternTest(value){return anyChoice(value,choice=>rangedTest(choice,source=>`^${source}$`))}function idTest(value){
return anyChoice(value,choice=>{const[,host="",domain="",rest=choice]=/^([^.#*[]+)(\.[^#*[]+)?(#.*)$/.exec(choice)??[];const place=host&&
escaped(host)+(domain?`(?:${escaped(domain)})?`:"(?:\\.[^#]*)?");return rangedTest(rest,source=>`(?:^|/|^[^#]*#)${place}${source}\
(?:$|[#/]|\\.\\d+(?:#|$))`)})}function aliasTest(value){return anyChoice(value,choice=>{const whole=patternTest(choice);
const[,stem,task]=/^(.*\D)(\d+)$/.exec(choice)??[];const covers=([,first,last=first,step="1"])=>+first<=+task&&+task<=+last&&
(+task-+first)%+step===0;return alias=>alias!==""&&(alias===choice||whole(alias)||Boolean(task)&&alias.startsWith(`${stem}\
[`)&&[...alias.matchAll(SPAN)].some(covers))})}function choices(value){return value.match(CHOICE)??[]}function escaped(text){
return text.replace(/[\\^$.*+?()[\]{}|]/g,"\\$&")}function anyChoice(value,testOf){const tests=choices(value).map(choice=>testOf(
choice.replace(STEP,"$1")));return tests.length===1?tests[0]:name=>tests.some(test=>test(name))}function rangedTest(choice,anchored){
const pieces=choice.split(/\[([\d\s,-]+)\]/);const source=pieces.map((piece,n)=>n%2?"(\\d+)":escaped(piece).replace(/(\\\*)+/g,
".*")).join("");const pattern=new RegExp(anchored(source),"i");const ranges=pieces.filter((_,n)=>n%2).map(list=>list.split(
",").map(range=>range.trim().split("-")));const within=(digits,[low,high=low])=>+low<=+digits&&+digits<=+high&&digits===
String(+digits).padStart(low.length,"0");return name=>{const found=pattern.exec(name);return found!==null&&ranges.every(
(list,n)=>list.some(range=>within(found[n+1],range)))}}var FIELDS="user|group|job|batch|name|node|partition|queue|site|source|state|type|basis|finding|rack|gpu|reason";var TERM=new RegExp(
`(?:(${FIELDS}):)?("(?:[^"\\\\]|\\\\.)*"|(?:\\[[^\\]]*\\]|\\S)+)`,"gi");function termsOf(text){const terms=[...text.matchAll(
TERM)].filter(([whole])=>!/^[/·,]$/.test(whole));return terms.map(([whole,field="",value])=>({whole,field:field.toLowerCase(),
value,word:unquoted(value)??value}))}function parse(text,known){const terms=termsOf(text);if(terms.length>1&&!terms.some(
({field})=>field)){const phrase=new RegExp(`^${escaped(text.trim())}$`,"im");const test=name=>phrase.test(name);const term=withWords(
matching("group",test,{},known),"",test,test,known);if(findsAny(term))return[term]}return terms.map(({field,value})=>parseTerm(
field,value,known))}function parseTerm(field,value,known){const literal=unquoted(value);const pattern=new RegExp(escaped(
literal??value),"i");const part=name=>pattern.test(name);const whole=literal===null?patternTest(value):name=>name===literal;
const id=idTest(literal??value);const jobTests=literal===null?{id,alias:aliasTest(value),batch:name=>name!==""&&id(name)}:
{id:/^[\w.#/-]+$/.test(literal)?id:whole};const term=matching(field,whole,jobTests,known);if(field)return withWords(term,
field,whole,name=>whole(name)||part(name),known);if(findsAny(term)&&choices(value).length<2)return term;if(findsAny(withWords(
term,"",whole,()=>false,known)))return term;return literal===null?withWords(matching("",part,{},known),"",part,part,known):
withWords(term,"",whole,part,known)}function withWords(term,field,test,textTest,{words,index,states}){if(!words||!index)
return term;const add=(name,mask,labels,passes)=>{if(!field||field===name)mark(mask,labels,text=>text!==""&&passes(text))};
const anyModel=models=>textTest(models)||models.split(", ").some(test);add("name",term.jobs,words.name,test);add("gpu",term.
jobs,words.jobGpu,anyModel);add("gpu",term.nodes,words.nodeGpu,anyModel);add("reason",term.nodes,words.reason,textTest);
const ofNode=state=>!states.includes(state.toLowerCase())&&test(state);add("state",term.nodes,words.state,ofNode);add("s\
tate",term.nodes,words.status,status=>ofNode(status)||status.split("+").some(ofNode));const names=["",...index.findings.
map(kindAndTitle=>kindAndTitle.join("\n"))];const ofFinding=lines=>lines.split("\n").some(test);add("finding",term.jobs,
{names,codes:index.jobs.finding},ofFinding);add("finding",term.nodes,{names,codes:index.nodes.finding},ofFinding);return term}
function mark(mask,{names,codes},passes){const hits=names.map(passes);if(hits.includes(true)){for(let n=0;n<codes.length;n++)
if(hits[codes[n]])mask[n]=1}}var findsAny=term=>Object.values(term).some(mask=>mask.includes(1));function matchRuns(terms,strip,links){const found=new Uint8Array(
strip.length).fill(1);for(const{jobs,nodes,states}of terms){const shared=Object.entries(links?.sharers??{}).filter(([run,
others])=>found[+run]&&others.some(job=>jobs[job]));for(let run=0;run<found.length;run++){const job=links?links.job[run]:
-1;found[run]&=nodes[strip.node[run]]|states[strip.state[run]]|(job<0?0:jobs[job])}for(const[run]of shared)found[+run]=1}
return found}function matchJobs(terms,strip,links,jobCount){const found=new Uint8Array(jobCount).fill(1);for(const term of terms){
const byPlace=matchRuns([{...term,jobs:new Uint8Array(jobCount)}],strip,links);const placed=jobsOf(byPlace,links,jobCount);
for(let job=0;job<jobCount;job++)found[job]&=term.jobs[job]|placed[job]}return found}function matchNodes(text,known,strip,states,texts){
const found=new Uint8Array(states.codes.length).fill(1);for(const{whole,field,word}of termsOf(text)){const isState=patternTest(
word);const ofState=field==="state"||!field&&states.names.includes(word.toLowerCase());const[term]=parse(whole,known);const nodes=ofState?
new Uint8Array(found.length):term.nodes;if(ofState)mark(nodes,states,isState);else for(const run of marked(matchRuns([term],
strip,known.index.cores)))nodes[strip.node[run]]=1;for(const labels of field||ofState?[]:texts)mark(nodes,labels,name=>name.
toLowerCase().includes(word.toLowerCase()));for(let row=0;row<found.length;row++)found[row]&=nodes[row]}return found}function jobsOf(runs,links,jobCount){
const jobs=new Uint8Array(jobCount);for(let run=0;run<runs.length;run++)if(runs[run]&&links.job[run]>=0)jobs[links.job[run]]=
1;for(const[run,others]of Object.entries(links.sharers))for(const job of runs[+run]?others:[])jobs[job]=1;return jobs}function marked(mask){
const places=[];for(let n=0;n<mask.length;n++)if(mask[n])places.push(n);return places}function matching(field,test,jobTests,{
nodes,states,index,ids,names=index?.nodes.names}){const wanted2=name=>!field||field===name;const markEach=(mask,names2,passes)=>{
for(let n=0;n<names2.length;n++)if(passes(names2[n]))mask[n]=1};const without=separator=>name=>test(name)||test(name.split(
separator,1)[0]);const term={jobs:new Uint8Array(index?.jobs.judged.length??0),nodes:new Uint8Array(nodes.glidein.length),
states:Uint8Array.from(states,state=>Number(wanted2("state")&&test(state)))};for(const key of["source","site"])if(wanted2(
key))mark(term.nodes,nodes[key],test);const anyOf=names2=>names2.split(",").some(test);if(wanted2("partition"))mark(term.
nodes,nodes.partitions,anyOf);if(names&&wanted2("node"))markEach(term.nodes,names,without("."));if(!index)return term;if(wanted2(
"rack")&&index.nodes.rack)mark(term.nodes,index.nodes.rack,test);if(wanted2("user"))mark(term.jobs,index.jobs.user,index.
jobs.user.names.some(test)?test:without("@"));if(wanted2("queue")||field==="partition")mark(term.jobs,index.jobs.queue,anyOf);
for(const key of["group","state","source"])if(wanted2(key))mark(term.jobs,index.jobs[key],test);if(field==="type"||field===
"basis"||field==="site")mark(term.jobs,index.jobs[field],test);if(ids&&wanted2("job")){markEach(term.jobs,ids.ids,jobTests.
id??test);mark(term.jobs,ids.alias,jobTests.alias??test);if(jobTests.batch)mark(term.jobs,ids.batch,jobTests.batch)}if(ids&&
wanted2("batch"))mark(term.jobs,ids.batch,test);return term}function unquoted(value){try{return value.startsWith('"')?JSON.
parse(value):null}catch{return value.replaceAll('"',"")}}var made=new WeakMap;var Strip=class _Strip{static of(packed,colours){const strip=made.get(packed)??new _Strip(packed,colours);
made.set(packed,strip);return strip}constructor({perNode,millis,shade,estimated,excused,flagged,model},{states,named:named2}){
this.length=millis.length;this.states=states;this.millis=millis;this.shade=shade;this.estimated=estimated;this.excused=excused;
this.flagged=flagged;this.model=model;this.first=new Int32Array(perNode.length+1);this.node=new Int32Array(this.length);
this.start=new Int32Array(this.length);this.state=new Uint8Array(this.length);const[busy,idle,unclaimed]=["busy","idle",
"unclaimed"].map(name=>named2.indexOf(name));for(let node=0,run=0;node<perNode.length;node++){for(let end=run+perNode[node],
at=0;run<end;at+=millis[run++]){this.node[run]=node;this.start[run]=at;this.state[run]=shade[run]<states.length?shade[run]:
shade[run]===unclaimed?idle:busy}this.first[node+1]=run}}runsOf(node){return Array.from({length:this.first[node+1]-this.
first[node]},(_,n)=>this.first[node]+n)}runsOn(node,square){const runs=this.runsOf(node);const last=runs[runs.length-1];
const lastSquare=Math.ceil((this.start[last]+this.millis[last])/1e3)-1;return runs.filter(run=>{const from=Math.min(Math.
floor(this.start[run]/1e3),lastSquare);return from===square||from<square&&square*1e3<this.start[run]+this.millis[run]})}stateMask(...names){
return Uint8Array.from(this.states,state=>Number(names.includes(state)))}};function jobsOn(links,runs){return[...new Set(
runs.flatMap(run=>[links.job[run],...links.sharers[run]??[]]))].filter(job=>job>=0)}var PAGE=100;var natural=new Intl.Collator("en",{numeric:true}).compare;var lengths=new Map;function table(name,all,rows,{
sort="",fixed=false,csv=false,stacked=false,page:page2=PAGE,total}={}){const columns2=all.filter(column=>!column.csvOnly);
const columnOf=order=>columns2.find(column=>column.title===order.replace(/^-/,""));const box=el("div");const key=`sort-${name}`;
function draw2(){const order=columnOf(setting(key))?setting(key):sort;const descending=order.startsWith("-");const by=columnOf(
order);const sorted=by?sortedBy(rows,by,descending):rows;const length=lengths.get(name)??page2;const header=(column,n)=>{
const click=()=>{const down=column===by?!descending:Boolean(column.format);change({[key]:(down?"-":"")+column.title},{quietly:true,
replace:true});keepingFocus(draw2)};const direction=column===by&&(descending?"descending":"ascending");const title2=fixed?
column.title:el("button",{type:"button",id:`${key}-${n}`,click},column.title);return el("th",{scope:"col",class:column.format?
"number":null,"aria-sort":direction},title2)};const more=()=>{lengths.set(name,length+PAGE*4);keepingFocus(draw2)};const body=sorted.
slice(0,length).map(row=>el("tr",{},...columns2.map(column=>cell(column,row))));const foot=[rows.length>length&&`${number(
length)} of ${number(rows.length)} rows`,rows.length>length&&el("button",{type:"button",id:`more-${name}`,click:more},"S\
how more"),csv&&el("button",{type:"button",click:()=>save(name,all,sorted,total)},"Save as CSV")];const sums=total&&columns2.
slice(1).map(column=>cell(column,total));const grid=el("table",{class:stacked&&"stacked"},el("thead",{},el("tr",{},...columns2.
map(header))),el("tbody",{},...body),sums&&el("tfoot",{},el("tr",{},el("th",{scope:"row"},`total of ${number(rows.length)}`),
...sums)));fill(box,el("div",{class:"scroller",tabindex:0},grid),foot.some(Boolean)&&el("div",{class:"table-foot"},...foot))}
draw2();return box}function cell(column,row){const value=column.value(row);const unknown=column.format&&!isKnown(value);
const text=column.format?column.format(value):String(value??"");const classes=[column.format&&"number",unknown&&"muted",
column.prose&&"prose",column.wrap&&"wrap"].filter(Boolean);return el("td",{class:classes.join(" ")||null,"data-title":column.
title},column.cell?column.cell(row):text)}function sortedBy(rows,column,descending){const sign=descending?-1:1;const values=rows.
map(column.value);const keys=column.format&&Float64Array.from(values,value=>sign*Number(value??Number.NaN)).map(key=>Number.
isNaN(key)?Number.MAX_VALUE:key);const order=Uint32Array.from(rows.keys());order.sort((a,b)=>(keys?keys[a]-keys[b]:sign*
natural(String(values[a]),String(values[b])))||a-b);return Array.from(order,n=>rows[n])}function save(name,columns2,rows,total){
const header=columns2.map(({title:title2,unit})=>csvCell(unit?`${title2} (${unit})`:title2));const lines=[header,...rows.
map(row=>columns2.map(column=>csvCell(column.value(row))))];if(total)lines.push([csvCell("total"),...columns2.slice(1).map(
column=>csvCell(column.value(total)))]);const href=URL.createObjectURL(new Blob(["\uFEFF",lines.join("\r\n"),"\r\n"],{type:"\
text/csv"}));el("a",{href,download:`${name}.csv`}).click();setTimeout(()=>URL.revokeObjectURL(href),6e4)}function csvCell(value){
if(typeof value!=="string")return isKnown(value)?String(Number(value.toFixed(4))):"";return`"${value.replace(/(?<=^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g,
"'").replaceAll('"','""')}"`}function heading(title2,...beside){return el("div",{class:"heading"},el("h2",{},title2),...beside)}function section(title2,...content){
return el("section",{},el("h3",{},title2),...content)}function columns(...sections){return el("div",{class:"columns"},...sections)}
function figures(...items){const each=items.map(item2=>item2&&el("span",{class:"figure"},el("b",{},item2[0]),el("span",{},
item2[1])));return el("div",{class:"figures"},...each)}function tag(text){return el("span",{class:"tag"},text)}function nothing(...content){
return el("p",{class:"empty"},...content)}function bar(share2,text=percent(share2)){if(!isKnown(share2))return muted(text);
const filled=el("i");filled.style.width=`${Math.min(share2,1)*100}%`;return el("span",{class:"bar"},el("span",{class:"tr\
ack"},filled),el("span",{},text))}function toggle(text,pressed,changes){const id=`toggle-${text.replace(/\W/g,"-")}`;return el(
"button",{type:"button",id,"aria-pressed":String(pressed),click:()=>change(changes)},text)}function toggles(label2,...buttons){
return el("div",{class:"toggles",role:"group","aria-label":label2},muted(label2),...buttons)}function callout(title2,lines,calm=false){
return el("section",{class:calm?"callout calm":"callout"},el("h3",{},title2),...lines.map(line=>el("p",{},line)))}function toCopy(lines){
return el("div",{class:"to-copy"},el("code",{},lines),copyButton("Copy",lines))}function copyButton(label2,text){const button=el(
"button",{type:"button",click:copy},label2);async function copy(){try{await navigator.clipboard.writeText(text)}catch{const area=el(
"textarea",{},text);button.after(area);area.select();document.execCommand("copy");area.remove();button.focus()}button.textContent=
"Copied";setTimeout(()=>button.replaceChildren(label2),2e3)}return button}function messageButton({id,alias},user,source,paragraphs){
const told2=paragraphs.filter(Boolean);const message=[`Job ${alias||shortId(id)} of ${user} on ${source}.`,...told2].join(
"\n\n");return told2.length>0&&copyButton("Copy message",`${message}
`)}function findingCallout(index,text){return text&&callout(new Map(index.findings).get(text[0])??text[0],text.slice(1))}
function plainTable(name,titles,rows){const all=titles.map((title2,n)=>({title:title2,value:()=>null,cell:row=>row[n],prose:rows.
some(row=>typeof row[n]==="string"&&row[n].length>60)}));return table(name,all,rows,{fixed:true})}function costNote(covers){
return el("p",{class:"muted"},"Cost is that of the ",el("a",{href:"findings.html"},"findings"),", in core-hours, with GP\
Us and memory counted as the cores that they are worth. ",`${covers} `,"Unused core-hours blame nobody: they include wha\
t the rules excuse, such as the cores of GPU jobs.")}var NAMED=4;async function findingsPage(generation){const[{folded:folded2,more,totals},index]=await Promise.all([generation.
file("findings"),generation.index()]);if(!folded2.length)return[heading("Findings"),nothing("There is no finding among t\
he jobs and nodes that can be judged.")];const kind=setting("kind");const kinds=index.findings.filter(([each])=>totals.kinds[each]);
const text=setting("q").trim();const shown2=(text?await search(generation,folded2,text):folded2).filter(fold=>!kind||fold.
kind===kind);const onWall=address("index.html",{q:`finding:${kind||"*"} ${text}`.trim()});return[heading("Findings",shown2.
some(fold=>fold.jobs.length||fold.nodes.length)&&el("a",{href:onWall},"Show on the wall")),figures([number(totals.wasted_cores,
0),"cores wasted now"],totals.wasted_gpus>0&&[number(totals.wasted_gpus,2),totals.wasted_gpus===1?"GPU held but unused":
"GPUs held but unused"],[cost(totals.cost),"core-hours of cost: running jobs, and a week's habits"],[number(totals.jobs),
totals.jobs===1?"job":"jobs"],[number(totals.nodes),totals.nodes===1?"node":"nodes"],totals.habits>0&&[number(totals.habits),
"on the last week's ended jobs"]),toggles("Only",...kinds.map(([each,title2])=>toggle(`${title2} (${number(totals.kinds[each])}\
)`,each===kind,{kind:each===kind?"":each}))),text&&shown2.length>0&&el("p",{class:"muted"},`Matches: ${number(shown2.length)}\
 of ${number(folded2.length)}. The figures above are for all.`),shown2.length?await cards(generation,shown2):nothing("No\
 finding matches."),more>0&&muted(`${number(more)} cheaper ones are left out here. `,el("a",{href:address("jobs.html",{q:`\
finding:${kind||"*"} ${text}`.trim()})},"List every job"))]}async function search(generation,folds,text){const[squares,colours,
index,ids,words]=await Promise.all([generation.squares(),generation.colours(),generation.index(),generation.ids(),generation.
words()]);const known={nodes:squares.nodes,states:colours.states,index,ids,words};return termsOf(text).reduce((left,{whole,
field,word})=>{const terms=parse(whole,known);const jobs=matchJobs(terms,Strip.of(squares.cores,colours),index.cores,ids.
ids.length);const[isName,isId,isWord]=[patternTest(word),idTest(word),new RegExp(`\\b${escaped(word)}\\b`,"i")];const says2=({
user,victims,source,kind,examples,title:title2,evidence})=>{const users=[user??"",...victims].flatMap(name=>[name,name.split(
"@")[0]]);const names=Object.entries({user:users,source:[source],finding:[kind]});return names.some(([key,values])=>(!field||
field===key)&&values.some(isName))||(!field||field==="job")&&examples.some(isId)||!field&&/\p{L}/u.test(word)&&isWord.test(
`${title2} ${evidence}`)};return left.filter(fold=>fold.jobs.some(job=>jobs[job])||fold.nodes.some(node=>terms[0].nodes[node])||
says2(fold))},folds)}async function cards(generation,folds){const[index,{ids,alias}]=await Promise.all([generation.index(),
generation.ids()]);const named2=fold=>[...fold.jobs.slice(0,NAMED).map(job=>jobLink(label(index.jobs.source,job),ids[job],
label(alias,job))),...fold.nodes.slice(0,NAMED).map(node=>nodeLink(index.nodes.names[node],fold.source))];return el("div",
{class:"cards"},...folds.map(fold=>card(fold,named2(fold))))}function card(fold,links){const{user,source,batch:batch2,kind,
submit}=fold;const all=user===null?address("index.html",{q:query({source,finding:kind})}):address("jobs.html",{q:query({
user,source,...batch2?{batch:batch2}:{},finding:kind})});const rest=!fold.ended&&fold.count>NAMED&&el("a",{href:all},`al\
l ${number(fold.count)}`);const subject=user===null&&fold.ended&&links[0]?links.pop():count(fold.count,user===null?"node":
fold.ended?"ended job":"job");const examples=fold.examples.slice(0,NAMED).map(id=>jobLink(source,id));const[before,after]=submit&&
fold.advice.includes(submit)?fold.advice.split(submit):[fold.advice];return el("article",{class:"card"},el("div",{class:"\
figure"},el("b",{},cost(fold.cost)),el("span",{},"core-hours")),el("div",{},el("h3",{},fold.title," ",muted(joined([user!==
null&&userLink(user),subject,source]," \xB7 "))),el("p",{class:"muted"},fold.evidence),el("p",{},before,after!==void 0&&
el("code",{},submit),after),links.length>0&&el("p",{},joined([...links,rest])),examples.length>0&&el("p",{},muted("For e\
xample: "),joined(examples)),fold.victims.length>0&&el("p",{},muted("All the jobs of "),joined(fold.victims.map(userLink)))),
copyButton("Copy message",fold.message))}var HOURS=[1,2,3,6,12];var DAYS=[1,2,7,14];var MOST=5;function timeTicks(start2,end){const hours=HOURS.find(each=>each*3600*
MOST>end-start2);const days=DAYS.find(each=>each*86400*MOST>end-start2);const months=[1,2,3,6].find(each=>each*30*86400*
MOST>end-start2)??12;const from=new Date(start2*1e3);const[year,month,day]=[from.getFullYear(),from.getMonth(),from.getDate()];
const nth=n=>{if(hours)return new Date(year,month,day,n*hours);if(days)return new Date(year,month,day+n*days+(days<7?1:(8-
from.getDay())%7));return new Date(year,n*months)};const times2=new Set;for(let n=0;+nth(n)<=end*1e3;n++)if(+nth(n)>=start2*
1e3)times2.add(+nth(n)/1e3);return{times:[...times2],daily:!hours}}var[WIDTH,HEIGHT]=[1e3,100];var TICKS=4;function chart(title2,{start:start2,step},series,{format,stacked=false,least=TICKS}){
const points=series[0]?.values.length??0;let floor=new Array(points).fill(0);const layers=series.map(({values,colour})=>{
const[low,high]=[floor,values.map((value,n)=>value===null?null:value+floor[n])];if(stacked)floor=high.map((value,n)=>value??
low[n]);return{low,high,colour}});const top=roundedUp(Math.max(least,...layers.flatMap(({high})=>high.map(Number))));const at=(n,value)=>`${(n/
points*WIDTH).toFixed(1)},${(HEIGHT-value/top*HEIGHT).toFixed(2)}`;const trace=(span,values)=>{const[first,last]=[span[0],
span[span.length-1]];return[at(first,Number(values[first])),...span.map(n=>at(n+.5,Number(values[n]))),at(last+1,Number(
values[last]))]};const paths=layers.map(({low,high,colour})=>{const shapes=spans(high).map(span=>[...trace(span,high),...stacked?
trace(span,low).reverse():[]]);const path=svg("path",{d:shapes.map(shape=>`M${shape.join("L")}`).join(""),class:stacked?
"area":"line"});path.style.color=colour;return path});const picture=svg("svg",{viewBox:`0 0 ${WIDTH} ${HEIGHT}`,preserveAspectRatio:"\
none",role:"img","aria-label":title2});picture.append(...paths);const key=el("figcaption");const cursor=el("i",{class:"c\
ursor"});const read=n=>{const items=series.map(({name,colour,values})=>{const mark2=el("i",{class:"swatch"});mark2.style.
background=colour;return el("span",{},mark2,` ${name} `,el("b",{},format(values[n]??null)))});fill(key,el("span",{},moment(
start2+Math.max(n,0)*step)),joined(items," "));cursor.style.left=`${(n+.5)/points*100}%`};const latest2=()=>read(Math.max(
...series.map(({values})=>values.findLastIndex(value=>value!==null))));const plot=el("div",{class:"plot",pointerleave:latest2},
picture,cursor);plot.addEventListener("pointermove",({x})=>{const box=plot.getBoundingClientRect();read(Math.min(Math.floor(
(x-box.left)/box.width*points),points-1))});latest2();const ticks=Array.from({length:TICKS+1},(_,n)=>n/TICKS);const{times:times2,
daily}=timeTicks(start2,start2+points*step);const labels=times2.map(time=>{const text=el("span",{},moment(time,daily?{day:"\
numeric",month:"short"}:{timeStyle:"short"}));text.style.left=`${(time-start2)/(points*step)*100}%`;return text});return el(
"figure",{class:"chart"},el("div",{class:"scale-y"},...ticks.map(share2=>el("span",{},format(top*(1-share2))))),plot,el(
"div",{class:"scale-x"},...labels),key)}function spans(values){const found=[];for(const[n,value]of values.entries()){if(value===
null)continue;if(n===0||values[n-1]===null)found.push([]);found[found.length-1].push(n)}return found}function roundedUp(value){
const unit=10**Math.floor(Math.log10(value/TICKS));return TICKS*unit*([1,1.5,2,2.5,3,4,5,6,8].find(tick=>TICKS*unit*tick>=
value*.999999)??10)}function svg(tag2,attributes){const element=document.createElementNS("http://www.w3.org/2000/svg",tag2);
for(const[name,value]of Object.entries(attributes))element.setAttribute(name,value);return element}var STACK=["busy","backfill","claimed","idle","owner","offline","maintenance","down","unknown"];async function historyPage(generation){
const[{periods,problems=[]},{frames}]=await Promise.all([generation.file("history"),generation.status()]);const name=Object.
hasOwn(periods,setting("period"))?setting("period"):"day";const period=periods[name];const notices=problems.map(line=>el(
"p",{class:"notice",role:"alert"},el("b",{},"History: "),line));if(!period&&problems.length)return[heading("History"),...notices];
if(!period)return[heading("History"),nothing("No history is kept: it is switched off, or this site was built from saved \
output.")];const sources=Object.keys(period.sources);const source=sources.includes(setting("source"))?setting("source"):
"";const{cores:cores2,idle,efficiency:efficiency4,running,pending:pending2,held}=source?period.sources[source]:period.total;
const format=value=>number(value,value!==null&&value<10?1:0);const states=STACK.filter(state=>state==="busy"||cores2[state].
some(Boolean)).map(state=>({name:state,colour:{busy:"var(--good)",idle:"var(--line)"}[state]??`var(--${state})`,values:cores2[state]}));
const jobs=[{name:"running",colour:"var(--good)",values:running},{name:"waiting",colour:"var(--link)",values:pending2},{
name:"held",colour:"var(--warning)",values:held}];const parts2=[{name:"usable",colour:"var(--good)",values:idle.usable},
{name:"stranded for lack of memory",colour:"var(--warning)",values:idle.stranded},{name:"kept for a waiting job",colour:"\
var(--link)",values:idle.kept}];return[heading("History",toggles("Last",...Object.keys(periods).map(each=>toggle(each,each===
name,{period:each}))),sources.length>1&&toggles("Only",...sources.map(each=>toggle(each,each===source,{source:each===source?
"":each}))),frames.length>1&&el("a",{href:"movie/timelapse.gif"},"Time-lapse of the day")),...notices,section("Cores",chart(
"Cores by state",period,states,{format,stacked:true})),columns(section("Efficiency",chart("Efficiency",period,[{name:"ef\
ficiency",colour:"var(--good)",values:efficiency4}],{format:percent,least:1})),section("Jobs",chart("Jobs running, waiti\
ng and held",period,jobs,{format})),section("Idle cores",chart("Idle cores by what keeps them idle",period,parts2,{format,
stacked:true}))),columns(ranking("Users","user",period.users,period),ranking("Groups","group",period.groups,period)),costNote(
`Here it covers the last ${name}, with the jobs that have ended since, so the order can differ from that in Users. A hab\
it of the last week's ended jobs counts a seventh on each day on which it is named.`),period.all_users!==null&&period.all_users.
cost_coverage<1&&muted(`Cost was recorded for only ${percent(Math.floor(period.all_users.cost_coverage*100)/100)} of the\
se core-hours.`)]}function ranking(title2,key,ranks,{all_users:total,since:since2,until}){const format=hours=>number(hours,
0);const all=[{title:key,value:rank=>rank.name,cell:({name})=>jobsLink({[key]:name},name||`no ${key}`)},{title:"cost",value:rank=>rank.
cost,format:cost,cell:rank=>(rank.cost!==null&&rank.cost_coverage<1?"at least ":"")+cost(rank.cost),unit:"core-hours"},{
title:"held",value:rank=>rank.held_core_hours,format,unit:"core-hours"},{title:"used",value:rank=>rank.used_core_hours,format,
unit:"core-hours"},{title:"unused",value:rank=>rank.wasted_core_hours,format,unit:"core-hours"},{title:"efficiency",value:rank=>rank.
efficiency,format:percent,cell:rank=>bar(rank.efficiency)},{title:"cost coverage",value:rank=>rank.cost_coverage,csvOnly:true},
{title:"since",value:()=>since2,csvOnly:true},{title:"until",value:()=>until,csvOnly:true}];const caption=`${title2}, in\
 core-hours on all sources`;if(!ranks.length||!total)return section(caption,muted("Nothing is recorded yet."));return section(
caption,el("p",{class:"muted"},[since2,until].map(time=>moment(Date.parse(time)/1e3)).join(" to ")),table(`${key}s`,all,
ranks,{sort:"-cost",csv:true,page:10,total}))}var KEPT_FILES2=120;var files=new Map;function file(name,read){const loading=files.get(name)??load(`ended/${name}.js`).then(
read);files.delete(name);files.set(name,loading);if(files.size>KEPT_FILES2)files.delete([...files.keys()][0]);loading.catch(
()=>files.delete(name));return loading}function shard(ended,part,number2){return file(`${part.name}-${number2}`,({jobs,shared,
rest})=>{const named2=row=>ended.fields.map((field,n)=>[field,ended.shared.includes(n)?shared[row[n]]:row[n]]);return{jobs:jobs.
map(named2).map(Object.fromEntries),rest}})}async function where(ended,test){const indexes=await Promise.all(ended.parts.
map(part=>file(`${part.name}-ids`)));const found=ended.parts.flatMap((part,n)=>indexes[n].flatMap((rows,number2)=>rows.some(
test)?shard(ended,part,number2):[]));return sifted(await Promise.all(found),job=>test([job.id,job.alias??"",job.batch]))}
function sifted(shards,keep){const jobs=shards.flatMap(each=>each.jobs.filter(keep)).sort((a,b)=>b.ended-a.ended);return{
jobs,rest:shards.flatMap(each=>each.rest.filter(keep))}}function meanings(name){const[short,ranged]=[idTest(name),aliasTest(
name)];const digits=/^\d+/.exec(name.split("#")[1]??name)?.[0]??"";const plain=!/[*,]/.test(name);return[([id])=>id===name,
([,alias])=>alias===name||plain&&alias.includes("[")&&alias.startsWith(digits)&&ranged(alias),([id,,batch2])=>batch2===name||
plain&&(id.includes(digits)&&short(id)||batch2.includes(digits)&&short(batch2))]}async function findEnded(ended,name,source){
for(const[n,test]of name?meanings(name).entries():[]){const{jobs,rest}=sifted([await where(ended,test)],job=>!source||job.
source===source);const namesakes2=jobs.every(job=>job.source===jobs[0].source&&(n<2||job.id===jobs[0].id));if(jobs.length)
return{jobs,rest,namesakes:namesakes2}}return{jobs:[],rest:[],namesakes:false}}async function ofBatch(ended,source,batch2){
return sifted([await where(ended,names=>names[2]===batch2)],job=>job.source===source)}async function ofUser(ended,name){
const letters=[...name.split("@")[0].replace(/[^A-Za-z0-9]/g,"").toLowerCase()];const number2=letters.reduce((sum2,letter)=>(sum2*
31+letter.charCodeAt(0))%1000003,0);const parts2=ended.parts.filter(part=>part.until>ended.week);const shards=await Promise.
all(parts2.map(part=>shard(ended,part,number2%part.shards)));const week=sifted(shards,job=>job.ended>=ended.week);const exact=sifted(
[week],job=>job.user===name);if(exact.jobs.length||exact.rest.length)return exact;return sifted([week],({user})=>[user,user.
split("@")[0]].some(each=>each.toLowerCase()===name.toLowerCase()))}function onlyValue(text,field){const rest=text.replace(
/(^|\s)source:("(?:[^"\\]|\\.)*"|\S+)/i,"").trim();const[,quoted2,plain=""]=new RegExp(`^(?:${field}:)?(?:("(?:[^"\\\\]|\\\\\
.)*")|([^\\s:"]+))$`,"i").exec(rest)??[];try{return quoted2?JSON.parse(quoted2):plain}catch{return""}}async function offerJob(generation,text,anyName){
const name=onlyValue(text,"job");if(!anyName&&!/^\d|[#/]/.test(name))return null;const{jobs,namesakes:namesakes2}=await findEnded(
await generation.ended(),name,"");if(!jobs.length)return null;const[{source,id,alias,user,outcome}]=jobs;if(!namesakes2){
return el("a",{href:address("job.html",{id:name,ended:"all"})},`List ${count(jobs.length,"ended job")}`)}const href=address(
"job.html",{source,id,ended:String(jobs[0].ended)});return el("a",{href},`Open the ended job ${alias??shortId(id)} (${user}\
, ${outcomeWord(outcome)})`)}function outcomeWord(outcome){return{timeout:"timed out",node_failure:"lost with a node"}[outcome]??outcome.replaceAll("\
_"," ")}var BOUNDS=["","at most ","at least ","roughly "];var PROOFS={upper_bound:"An upper bound",lower_bound:"A lower bound",peak:"\
A peak",sample:"Sampled",part:"Only a part",unknown:"Not known"};function bounded({caveats:caveats2},figure,value,format){
const has=proof=>Number(caveats2.some(each=>each.figure===figure&&each.proof===proof));return withBound(has("upper_bound")+
2*has("lower_bound"),value,format)}function withBound(bound,value,format){const text=BOUNDS[isKnown(value)?bound:0]+format(
value);if(/^at least 0( |$)/.test(text))return format(null);return text==="at most 0 %"?"under 1 %":text}function proves({
proof,why}){return`${PROOFS[proof]}: ${why}`}function resident(job){const[now,peak]=[job.resident,job.resident_peak].map(
bytes=>bounded(job,"memory",bytes,size));if(job.resident_peak===null)return now;return job.resident===null?`peak ${peak}`:
`${now}, peak ${peak}`}function efficiency(job,watched,old){const figure=bounded(job,"cpu",job.efficiency,percent);if(figure===
percent(null))return figure;const age=job.wall!==null&&job.cpu_wall!==null?job.wall-job.cpu_wall:0;const sampled=job.samples===
1?"the latest sample":`the mean of ${number(job.samples)} samples`;const notes=[{rate:sampled,estimated:"estimated from \
the node's load"}[job.basis]??job.basis,job.cores_measured!==null&&`on ${count(job.cores_measured,"core")} only`,isKnown(
watched)?`watched for ${duration(watched)}`:job.seconds_measured!==null&&`over ${duration(job.seconds_measured)} of its \
run`,age>=old&&`${duration(age)} old`];return`${figure} (${notes.filter(Boolean).join(", ")})`}function asked({resource,
amount,per,times:times2,name,limit}){if(resource==="time"&&limit&&!amount)return`a time limit of at most ${timeLimit(limit)}`;
if(resource==="time")return amount?`a time limit of ${timeLimit(amount)}`:"a time limit";const noun=word=>word==="gpu"?"\
GPU":word;const[memory,unit]=[resource==="memory",noun(resource.replace(/s$/,""))];let text=memory?"memory":`${unit}s`;if(amount!==
null)text=memory?`${size(amount)} of memory`:count(amount,unit);if(per!=="job"&&!(per==="container"&&name)){text+=times2===
1?` for each ${noun(per)}`:` for each of ${count(times2,noun(per))}`}if(limit===null)return text;const most=memory?size(
limit):number(limit);return["container","job"].includes(per)?`${text}, may use up to ${most}`:`${text}; up to ${most} ca\
n be asked for`}function isWaiting({jobs:{state}},job){return["pending","held"].includes(state.names[state.codes[job]])}function sum(rows,column){
const known=rows.filter(row=>!Number.isNaN(column[row]));return rows.length&&!known.length?Number.NaN:known.reduce((total,row)=>total+
column[row],0)}function meanEfficiency(jobs,{jobs:{judged,efficiency:efficiency4}}){let[used,held]=[0,0];for(const job of jobs){
if(judged[job]>0)[used,held]=[used+judged[job]*efficiency4[job],held+judged[job]]}return used/held}function efficiencyOn(runs,{
millis},{jobs:{judged,efficiency:efficiency4},cores:cores2},only){let used=0;let held=0;const add=(job,run)=>{if(job<0||
!(judged[job]>0)||!cores2.measured?.[run]||only?.[job]===0)return;used+=millis[run]*efficiency4[job];held+=millis[run]};
for(const run of runs){add(cores2.job[run],run);if(run in cores2.sharers)for(const job of cores2.sharers[run])add(job,run)}
return used/held}function batchTotals(job,{codes},index,figures2){const sources=index.jobs.source.codes;const members2=[
...codes.keys()].filter(n=>codes[n]===codes[job]&&sources[n]===sources[job]);const[started,waiting]=[false,true].map(waits=>members2.
filter(n=>isWaiting(index,n)===waits));return{started:started.length,waiting:sum(waiting,figures2.count),cores:sum(started,
figures2.cores),memory:started.length?sum(started,figures2.memory):Number.NaN,gpus:sum(started,figures2.gpus),efficiency:meanEfficiency(
started,index)}}var NAMED_NODES=3;var WHEN={day:"numeric",month:"short",hour:"2-digit",minute:"2-digit"};var jobsIn=(outcomes,only)=>Object.
entries(outcomes).reduce((sum2,[outcome,n])=>only?.includes(outcome)===false?sum2:sum2+n,0);var efficiency2=line=>line.measured_core_seconds?
(line.cpu_seconds??0)/line.measured_core_seconds:null;var lineOf=job=>({...job,folded:false,wall_seconds:job.started===null?
null:job.wall_seconds,outcomes:{[job.outcome]:job.count}});function folded(lines){const most=field=>lines.reduce((a,{[field]:b})=>b===
null?a:Math.max(a??0,b),null);const sum2=field=>lines.reduce((total,line)=>total+(line[field]??0),0);const outcomes={};for(const[
outcome,n]of lines.flatMap(line=>Object.entries(line.outcomes))){outcomes[outcome]=(outcomes[outcome]??0)+n}return{...lines[0],
folded:lines.length>1||lines[0].folded,ended:most("ended")??0,wall_seconds:most("wall_seconds"),memory_peak:most("memory\
_peak"),core_seconds:sum2("core_seconds"),cpu_seconds:sum2("cpu_seconds"),measured_core_seconds:sum2("measured_core_seco\
nds"),caveats:[...new Set(lines.map(line=>line.caveats))].flat(),outcomes}}function endedJobs(ended,{jobs,rest},{fold=false}={}){
const counted=rest.map(line=>({...line,id:"",alias:null,name:line.batch&&line.name,folded:true}));const all=[...jobs.map(
lineOf),...counted];const key=(line,n)=>line.folded||fold&&line.batch?`${line.source}\0${line.batch}`:n;const whole=folded(
all);const only=Object.hasOwn(whole.outcomes,setting("outcome"))?setting("outcome"):"";const failed=line=>Number(jobsIn(
line.outcomes,ended.failures)>0);const rows=[...Map.groupBy(all,key).values()].map(folded).filter(line=>!only||line.outcomes[only]);
rows.sort((a,b)=>failed(b)-failed(a)||b.ended-a.ended);const[total,failures]=[jobsIn(whole.outcomes),jobsIn(whole.outcomes,
ended.failures)];const choices2=failuresFirst(ended,whole.outcomes).map(([each,n])=>toggle(`${outcomeWord(each)} (${number(
n)})`,each===only,{outcome:each===only?"":each}));const unlisted=rest.reduce((sum2,line)=>sum2+jobsIn(line.outcomes),0);
return[figures([number(total),total===1?"ended job":"ended jobs"],[number(failures),failures===1?"failure":"failures"],[
cost(whole.core_seconds/3600),"core-hours held"],[bounded(whole,"cpu",efficiency2(whole),percent),"efficiency"]),choices2.
length>1&&toggles("Only",...choices2),endedTable(ended,"ended",rows),unlisted>0&&muted(`The site has room for a page of \
only ${number(total-unlisted)} of these jobs. `,el("code",{},"mosaic jobs")," lists them all.")]}function endedTable(ended,name,rows){
const differ=field=>rows.some(line=>line[field]!==rows[0][field]);const columns2=[{title:"job",value:line=>line.folded?line.
batch:line.alias??line.id,cell:link},{title:"outcome",value:line=>outcomeCell(ended,line).textContent,cell:line=>outcomeCell(
ended,line)},differ("user")&&{title:"user",value:line=>line.user,cell:line=>userLink(line.user)},differ("source")&&{title:"\
source",value:line=>line.source},rows.some(line=>line.name)&&{title:"name",value:line=>line.name,cell:line=>cut(line.name)},
{title:"ended",value:line=>line.ended,format:time=>moment(time,WHEN),unit:"s since 1970"},{title:rows.some(line=>line.folded)?
"longest run":"ran",value:line=>line.wall_seconds,format:seconds2=>seconds2===null?"never":duration(seconds2),unit:"s"},
{title:"core-hours",value:line=>line.core_seconds/3600,format:cost},{title:"efficiency",value:efficiency2,format:percent,
cell:line=>line.wall_seconds!==null&&bar(efficiency2(line),bounded(line,"cpu",efficiency2(line),percent))},{title:"peak \
memory",value:line=>line.memory_peak,format:size,unit:"bytes",cell:line=>line.wall_seconds!==null&&bounded(line,"memory",
line.memory_peak,size)},rows.some(line=>!line.folded)&&{title:"nodes",value:line=>line.folded?"":line.nodes.join(" "),cell:line=>!line.
folded&&nodeLinks(line.nodes,line.source,NAMED_NODES)}];return table(name,columns2.filter(column=>column!==false),rows,{
csv:true,page:50})}function attemptsSection(title2,attempts,source){const rows=attempts.map((each,n)=>[String(n+1),each.
started===null?"never":moment(each.started,WHEN),each.wait_seconds===null?"":duration(each.wait_seconds),each.started===
null?"":duration(each.wall_seconds),nodeLinks(each.nodes,source,NAMED_NODES),each.ending]);return section(title2,plainTable(
"attempts",["attempt","started","waited","ran","nodes","outcome"],rows))}var nodeLinks=(names,source,most)=>joined([...names.
slice(0,most).map(name=>nodeLink(name,source)),names.length>most&&`${number(names.length-most)} more`]);var batchLink=(source,batch2,text=shortId(
batch2))=>el("a",{href:address("job.html",{source,batch:batch2})},text);function link({source,id,alias,batch:batch2,ended,
folded:folded2,outcomes}){const jobs=muted(` ${number(jobsIn(outcomes))} jobs`);if(folded2)return el("span",{},batch2?batchLink(
source,batch2):"others",jobs);return el("a",{href:address("job.html",{source,id,ended:String(ended)})},cut(alias??shortId(
id),60))}var cut=(text,most=40)=>text.length>most?`${text.slice(0,most-1)}\u2026`:text;var failuresFirst=({failures},outcomes)=>Object.
entries(outcomes).sort(([a,m],[b,n])=>+failures.includes(b)-+failures.includes(a)||n-m);var marked2=({failures},outcome,text)=>el(
"span",{class:failures.includes(outcome)&&"failure"},text);var outcomeCounts=(ended,outcomes)=>joined(failuresFirst(ended,
outcomes).map(([each,n])=>marked2(ended,each,`${number(n)} ${outcomeWord(each)}`)));function outcomeCell(ended,{outcomes,
signal,exit_code:code}){if(jobsIn(outcomes)!==1)return outcomeCounts(ended,outcomes);const[outcome]=Object.keys(outcomes);
const why=signal?`, signal ${signal}`:code?`, exit ${code}`:"";return marked2(ended,outcome,outcomeWord(outcome)+(outcome===
"failed"?why:""))}var FIGURES={cpu:"CPU",memory:"memory",gpu:"GPU"};var cores=value=>number(value,2);var times=(a,b)=>a===null?null:a*b;function wanted(job){
const amounts=facts([["jobs",job.count>1&&`${number(job.count)}, each asking for this`],["cores",number(job.cores),job.node_count>
1&&` on ${count(job.node_count,"node")}`],["memory",size(job.memory)],["GPUs",job.gpus>0&&`${job.gpus} ${job.gpu_model}`]]);
return section("Asks for",amounts)}function usage(job,request){const shareBar=(figure,share2)=>bar(share2,bounded(job,figure,
share2,percent));const of=measured=>measured===null?"":` of ${number(measured)} measured`;const rows=[["cores",request?.
whole_nodes?"whole nodes":number(request?.cores??job.cores),number(job.cores),bounded(job,"cpu",times(job.efficiency,job.
cores_measured??job.cores),cores)+of(job.cores_measured),shareBar("cpu",job.efficiency)],["resident memory",request?.memory?
size(request.memory):"none",size(job.memory),resident(job),shareBar("memory",job.memory?times(job.resident_peak??job.resident,
1/job.memory):null)]];if(job.virtual??job.virtual_peak)rows.push(["virtual memory","","",sizeAndPeak(job.virtual,job.virtual_peak),
""]);if(job.gpus){rows.push([`GPUs ${job.gpu_model}`,gpusAsked(request),number(job.gpus)+(job.gpu_share===null?"":` (sha\
red: ${cores(job.gpu_share)} of a device)`),bounded(job,"gpu",times(job.gpu_use,job.gpus_measured??job.gpus),cores)+of(job.
gpus_measured),shareBar("gpu",job.gpu_use)]);rows.push(["GPU memory","","",sizeAndPeak(job.gpu_memory,job.gpu_memory_peak),
""])}const[titles,...body]=[["resource","asked for","held","used","share"],...rows].map(row=>row.filter((_,n)=>request||
n!==1));return section("Resources",plainTable("usage",titles,body))}function gpusAsked(request){const asks=request?.asks.
filter(ask=>ask.resource==="gpus"&&ask.amount)??[];return asks.length===1?number(times(asks[0].amount,asks[0].times)):""}
function caveats(job){const rows=job.caveats.map(each=>[FIGURES[each.figure],proves(each)]);return rows.length>0&&section(
"What its figures prove",facts(rows))}function options(request){if(!request?.asks.length)return null;const rows=request.
asks.map(ask=>[el("span",{},asked(ask)," ",(ask.name||ask.role)&&muted(`(${[ask.name,ask.role].filter(Boolean).join(", ")}\
)`)),ask.option&&el("code",{},ask.option)]);return section("How it was asked for",plainTable("request",["request","optio\
n"],rows),request.fixed&&el("p",{class:"muted"},"The site sets the size of what it holds."))}function members(job){const rows=job.
members.map(member=>[member.name,bounded(job,"cpu",member.cores_used,cores),resident({...job,...member}),member.memory_limit===
0?"none":size(member.memory_limit)]);const titles=["name","cores used","resident memory","memory limit"];return rows.length>
0&&section("Containers or slots",plainTable("members",titles,rows))}function parts(job){const rows=job.parts.map((part,n)=>({
...part,node:job.nodes[n]}));const peak=job.caveats.some(({figure,proof})=>figure==="memory"&&proof==="peak");const all=[
{title:"node",value:part=>part.node,cell:part=>nodeLink(part.node)},{title:"cores",value:part=>part.cores,format:number},
{title:"efficiency",value:part=>part.efficiency,format:percent,cell:part=>bar(part.efficiency,bounded(job,"cpu",part.efficiency,
percent))},{title:"memory held",value:part=>part.memory,format:size},{title:peak?"peak":"resident",value:part=>part.resident,
format:bytes=>bounded(job,"memory",bytes,size)},{title:"GPUs",value:part=>part.gpus,format:number}];return rows.length>0&&
section("On each node",table("parts",all,rows))}var NAMED_NODES2=8;async function endedPage(generation,name,source){const[ended,index]=await Promise.all([generation.ended(),
generation.index()]);const found=await findEnded(ended,name,source);if(!found.jobs.length)return null;if(!found.namesakes)
return[heading(`Ended jobs of ${shortId(name)}`),...endedJobs(ended,found)];const job=found.jobs.findLast(each=>each.ended>=
Number(setting("ended")||Number.NaN))??found.jobs[0];const others=found.jobs.filter(each=>each!==job);const tasks=job.batch===
job.id&&await ofBatch(ended,job.source,job.batch);const ran=job.started!==null;return[heading(`Job ${job.alias||shortId(
job.id)}`,tag("ended"),tag(outcomeWord(job.outcome)),messageButton(job,job.user,job.source,[job.ending,...ran?adviceLines(
job):[]])),ran&&figures([bounded(job,"cpu",job.efficiency,percent),"efficiency"],[number(job.cores),job.cores===1?"core":
"cores"],[duration(job.wall_seconds),job.attempts>1?`wall time of ${number(job.attempts)} attempts`:"wall time"],[bounded(
job,"cpu",job.cpu_seconds,duration),"CPU time"],[duration(job.wait_seconds),"waited"]),callout("How it ended",[job.ending],
!ended.failures.includes(job.outcome)),ran&&nextTime(job),others.length>0&&namesakes(others),columns(section("About",about(
job,index)),el("div",{class:"stack"},resources(job),caveats(job),options(job.request))),job.last_attempt&&attemptsSection(
"Attempts",[...job.earlier_attempts,job.last_attempt],job.source),tasks&&tasks.jobs.length>1&&section(`Its array, ${job.
batch}`,stack(endedJobs(ended,tasks)))]}async function batchPage(generation,batch2,source){const ended=await generation.
ended();const tasks=await ofBatch(ended,source,batch2);if(!tasks.jobs.length)return null;const[{user,name}]=tasks.jobs;return[
heading(`Batch ${shortId(batch2)}`,muted(joined([userLink(user),name,source]," \xB7 ")),jobsLink({source,batch:batch2},"\
List those that run or wait")),...endedJobs(ended,tasks)]}function notOnTheSite({enabled,since:since2,parts:parts2,notes},id,unlisted){
const gone=`No job with this id is listed now. It may ${unlisted?"wait far back in the queue, ":""}be over, or never hav\
e existed.`;if(!enabled)return[nothing(`${gone} The ledger of ended jobs is turned off.`)];const crowded=parts2.some(part=>part.
left_out)?", but on busy days only some of each user's":"";const held=`This site holds the jobs that ended since ${moment(
since2,{dateStyle:"medium"})}${crowded}.`;return[callout("It is not on this site",[gone,`${held} One that has only just \
ended comes with the next collection.`],true),section("To search the whole ledger",toCopy(`mosaic show ${/^[\w.+/][\w.+/-]*$/.
test(id)?id:quoted(id)}`)),ledgerNotes(notes)]}function ledgerNotes(notes){return notes.length>0&&section("What the ledg\
er lacks",...notes.map(line=>el("p",{},muted(line))))}var stack=content=>el("div",{class:"stack close"},...content);var quoted=word=>`${word.
startsWith("-")?"-- ":""}'${word.replace(/\p{C}/gu," ").replaceAll("'","'\\''")}'`;var changeText=({why,text})=>`${why} ${text[0].
toUpperCase()}${text.slice(1)}.`;var adviceLines=({next_time:{changes}})=>changes.flatMap(each=>[changeText(each),each.submit??
""]);function nextTime({next_time:{summary,changes}}){const lines=changes.flatMap(change2=>change2.submit??[]);return el(
"section",{class:changes.length?"callout advice":"callout calm"},el("h3",{},"Next time"),...changes.map(change2=>el("p",
{},changeText(change2))),lines.length>0&&toCopy(lines.join("\n")),el("p",{class:changes.length>0&&"muted"},summary))}function namesakes(jobs){
const links=jobs.map(({source,id,ended,user,outcome})=>{const href=address("job.html",{source,id,ended:String(ended)});return el(
"a",{href},`${moment(ended)} (${user}, ${outcomeWord(outcome)})`)});return el("p",{},`${jobs.length>1?"Other jobs":"Anot\
her job"} with this id ended on `,joined(links),".")}function about(job,index){const summed=job.attempts>1&&!job.last_attempt;
return facts([["user",userLink(job.user)],["group",job.group&&jobsLink({group:job.group},job.group)],["name",job.name],[
"id",job.id,job.alias&&`, also ${job.alias}`],["stands for",job.count>1&&count(job.count,"job")],["batch",job.batch&&batchLink(
job.source,job.batch)],["source",job.source],[index.sources.find(({name})=>name===job.source)?.queue??"queue",job.queue],
[job.nodes.length>1?"nodes":"node",job.nodes.length>0&&nodeLinks(job.nodes,job.source,NAMED_NODES2)],["submitted",moment(
job.submitted)],["started",job.started===null?"never":moment(job.started)],["ended",moment(job.ended)],["attempts",number(
job.attempts),summed&&muted("; the scheduler keeps only their sums, and the last node")]])}function resources(job){const{
request,cores:cores2,gpus,memory,memory_peak:peak,limit_seconds:limit,last_wall_seconds:ran}=job;const asked2={cores:request?.
whole_nodes?"whole nodes":request?.cores?number(request.cores):"",memory:request?.memory?size(request.memory):request?"n\
one":""};if(job.started===null){const amounts=facts([["cores",asked2.cores||cores2>0&&number(cores2)],["memory",asked2.memory||
memory!==null&&size(memory)],["GPUs",gpus>0&&number(gpus)],["time limit",Boolean(limit)&&timeLimit(limit)]]);return amounts.
children.length>0&&section("It asked for",amounts)}const used=(figure,amount,share2,format)=>[bounded(job,figure,amount,
format),bar(share2,bounded(job,figure,share2,percent))];const busy=(figure,held,share2)=>used(figure,share2===null?null:
held*share2,share2,n=>number(n,2));const ratio=(part,whole)=>part===null||!whole?null:part/whole;const rows=[["cores",asked2.
cores,number(cores2),...busy("cpu",cores2,job.efficiency)],["peak memory",asked2.memory,size(memory),...used("memory",peak,
ratio(peak,memory),size)]];if(gpus)rows.push(["GPUs",gpusAsked(request),number(gpus),...busy("gpu",gpus,job.gpu_use)]);const time=job.
attempts>1?"time, last attempt":"time";const spent=(ran??0)<3600?timeLimit:duration;if(limit)rows.push([time,timeLimit(limit),
"",...used("time",ran,ratio(ran,limit),spent)]);return section("Resources",plainTable("usage",["resource","asked for","h\
eld","used","share"],rows))}async function jobTable(generation,name,rows,{waiting=false,first=[]}={}){const[{jobs,findings,excuses},{ids,alias},figures2]=await Promise.
all([generation.index(),generation.ids(),generation.figures()]);const labelled=key=>({title:key,value:job=>label(jobs[key],
job)});const numeric=(title2,values,format,unit)=>({title:title2,value:job=>values[job],format,unit});const bounded2=(job,value,format=percent)=>withBound(
jobs.bound[job],value,format);const finding=job=>findings[jobs.finding[job]-1]?.[1];const excuse=job=>excuses[jobs.excuse[job]];
const started=[{...numeric("efficiency",jobs.efficiency,percent),cell:job=>bar(jobs.efficiency[job],bounded2(job,jobs.efficiency[job]))},
labelled("basis"),{...numeric("recently",jobs.recent,percent),cell:job=>bounded2(job,jobs.recent[job])},numeric("cost",figures2.
cost,cost,"core-hours"),numeric("wall time",figures2.wall,duration,"s"),{...numeric("CPU time",figures2.cpu,duration,"s"),
cell:job=>bounded2(job,figures2.cpu[job],duration)},{title:"finding",value:job=>finding(job)??(excuse(job)&&`Excused. ${excuse(
job)}`),cell:job=>finding(job)??(excuse(job)&&el("span",{class:"muted",title:excuse(job)},"excused"))}];const queued=[numeric(
"jobs",figures2.count,number),numeric("memory",figures2.memory,size,"bytes"),labelled("queue")];const columns2=[{title:"\
job",value:job=>label(alias,job)||ids[job],cell:job=>jobLink(label(jobs.source,job),ids[job],label(alias,job))},{...labelled(
"user"),cell:job=>userLink(label(jobs.user,job))},...first,numeric("cores",figures2.cores,number),...rows.some(job=>figures2.
gpus[job])?[numeric("GPUs",figures2.gpus,number)]:[],...waiting?queued:started,...rows.some(job=>label(jobs.state,job)!==
"running")?[labelled("state")]:[]];return table(name,columns2,rows,{sort:waiting?"":"-cost",csv:true})}var TOLD=5;var title=({maintenance,name})=>[maintenance?"Maintenance":"Reservation",name].filter(Boolean).join(" ");var when=time=>moment(
time?Date.parse(time)/1e3:null);var start=({active,begins,begins_in})=>begins_in===null?active?"in force":when(begins):`${when(
begins)}, in ${duration(begins_in)}`;function comingCallout(reservations){const lines=reservations.filter(each=>each.begins_in!==null).slice(0,TOLD).map(each=>{
const span=`begins ${start(each)}${each.ends?`, and ends ${when(each.ends)}`:""}`;return`${title(each)} ${span}: ${count(
each.cores,"core")} of ${each.source}, on ${each.where}.`});return lines.length>0&&callout("Coming up",[...lines,"No oth\
er job starts there unless it ends in time."],true)}var SOON={day:"numeric",month:"short",hour:"2-digit",minute:"2-digit"};async function waitingParts(generation,job,row){const[
index,reservations]=await Promise.all([generation.index(),generation.reservations()]);const{whyOf,whys,turns,estimates}=await generation.
file(`waiting-${Math.floor(row/index.shard)}`);const[{lines,holders,usual},turn,estimate=[]]=[whys[whyOf[row]],turns[row],
estimates[row]];const{name,time,order}=index.sources[index.jobs.source.codes[row]];const waited=isKnown(job.submitted)&&
isKnown(time)?Math.max(time-job.submitted,0):null;const lost=job.lost_seconds?[`It has lost ${duration(job.lost_seconds)}\
 of work in earlier attempts.`]:[];const like=turn&&usual;const place=turn&&`It is number ${number(turn.place)} in line${turn.
queue&&` in ${turn.queue}`}, in ${order}.`;const longer=like&&Number(waited)>like.high?" This one has waited longer alre\
ady.":"";const when3=[...estimate,place,like&&like.text+longer].filter(line=>typeof line==="string");return{message:[...lines,
...lost,...when3],parts:[figures(waited!==null&&[duration(waited),"has waited"],Boolean(turn)&&[number(turn.place),"plac\
e in line"],estimate.length>0&&[moment(turn.expected,SOON),"the scheduler's estimate of its start"],like?[like.range,`us\
ual wait of ${count(like.jobs,"job")} like it`]:false),callout(job.state==="held"?"Why it is held":"Why it waits",[...lines,
...holders,...lost]),when3.length>0&&callout("When it may start",when3,true),turn&&comingCallout(reservations.filter(each=>each.
source===name&&reaches(each,turn.queue)))]}}var reaches=({partitions},queue)=>!partitions.length||partitions.includes(queue);var NAMED_NODES3=8;var LAST_MOMENT=2e11;async function jobPage(generation){const name=(setting("id")||setting("batch")).
trim();if(!name)return[heading("Job"),nothing("Choose a job on the wall.")];const[index,{ids,alias,batch:batch2}]=await Promise.
all([generation.index(),generation.ids()]);const source=index.sources.find(each=>each.name===setting("source"));const present=async test=>{
const rows=[...ids.keys()].filter(n=>test([ids[n],label(alias,n),label(batch2,n)])&&(!source||label(index.jobs.source,n)===
source.name));if(rows.length<2)return rows.length?presentJob(generation,rows[0]):null;return[heading(`Jobs of ${shortId(
name)}`),await jobTable(generation,"jobs",rows)]};const[whole,aliased,short]=meanings(name).map(test=>()=>present(test));
const ended=()=>endedPage(generation,name,source?.name??"");const ways=setting("ended")?[ended,whole]:[whole,aliased,ended,
short];for(const way of setting("id")?ways:[()=>batchPage(generation,name,setting("source")),short]){const content=await way();
if(content)return content}const silent=source?.silent&&`Nothing is known of this job, as ${source.name} has not been hea\
rd from.`;const unlisted=(source?[source]:index.sources).some(each=>each.unlisted);return[heading(`Job ${shortId(name)}`),
...silent?[nothing(silent)]:notOnTheSite(await generation.ended(),name,unlisted)]}async function presentJob(generation,row){
const[index,advice,ended,job]=await Promise.all([generation.index(),generation.advice(),generation.ended(),generation.job(
row)]);const{id}=job;const request=await generation.request(job);const excuse=index.excuses[index.jobs.excuse[row]];const source=index.
sources[index.jobs.source.codes[row]];const waiting=isWaiting(index,row);const earlier=ended.attempts.find(each=>each[0]===
source.name&&each[1]===id)?.[2];const wait=waiting?await waitingParts(generation,job,row):null;const onWall=address("ind\
ex.html",{q:`${query({source:source.name})} job:${JSON.stringify(id)}`});const attributes=source.attributes.map((name,n)=>[
name,attribute(job.attributes[n],source.moments.includes(name))]);const[,...found]=advice.texts[advice.job[row]]??[];return[
heading(`Job ${job.alias||shortId(id)}`,tag(job.state),job.phase&&tag(job.phase),job.backfill&&tag("backfill"),messageButton(
job,label(index.jobs.user,row),source.name,[...found,...wait?.message??[]]),!waiting&&el("a",{href:onWall},"Show on the \
wall")),!waiting&&figures([bounded(job,"cpu",job.efficiency,percent),job.efficiency===null?"efficiency":`efficiency, ${job.
basis==="rate"?"sampled":job.basis}`],isKnown(index.jobs.recent[row])&&[bounded(job,"cpu",index.jobs.recent[row],percent),
"recently"],[number(job.cores),job.cores===1?"core":"cores"],[duration(job.wall),"wall time"],[bounded(job,"cpu",job.cpu,
duration),"CPU time"]),...wait?.parts??[],!waiting&&job.reason&&callout(job.phase?`Not judged while it is ${job.phase}`:
"The scheduler says",[job.reason],Boolean(job.phase)),findingCallout(index,advice.texts[advice.job[row]]),excuse&&!(job.
phase&&job.reason)&&callout("Why it is not blamed for low CPU use",[excuse],true),columns(section("About",about2(job,row,
index)),el("div",{class:"stack"},waiting?wanted(job):usage(job,request),caveats(job),options(request),await batch(generation,
job,row))),earlier&&attemptsSection("Earlier attempts",earlier,source.name),members(job),parts(job),...job.tables.map(({
title:title2,columns:titles,rows},n)=>section(title2,plainTable(`table-${n}`,titles,rows))),attributes.some(([,value])=>value)&&
section("The scheduler's attributes",facts(attributes))]}function attribute(value,isMoment){const seconds2=isMoment?Number(
value):0;return seconds2>0&&seconds2<LAST_MOMENT?moment(seconds2):String(value??"")}function about2(job,row,index){const source=index.
sources[index.jobs.source.codes[row]];const progress=job.limit&&isKnown(job.wall)&&bar(job.wall/job.limit,`${percent(job.
wall/job.limit)} of ${timeLimit(job.limit)}`);return facts([["user",userLink(label(index.jobs.user,row))],["group",job.group&&
jobsLink({group:job.group},job.group)],["name",job.name],["id",job.id,job.alias&&`, also ${job.alias}`],["source",source.
name],[source.queue,job.queue],["type",job.type],[job.nodes.length>1?"nodes":"node",job.nodes.length>0&&nodeLinks(job.nodes,
source.name,NAMED_NODES3)],["submitted",moment(job.submitted)],["started",!isWaiting(index,row)&&moment(job.started)],["\
time limit",progress||(job.limit?timeLimit(job.limit):"none known")],["memory limit",Boolean(job.memory_limit)&&size(job.
memory_limit)],["restarts",number(job.restarts)],["work lost",Boolean(job.lost_seconds)&&`${duration(job.lost_seconds)},\
 in earlier attempts`],["efficiency",!isWaiting(index,row)&&efficiency(job,index.jobs.watched[row],index.oldFigure)]])}async function batch(generation,job,row){
if(!job.batch)return null;const[index,ids,all]=await Promise.all([generation.index(),generation.ids(),generation.figures()]);
const{started,waiting,cores:cores2,memory,gpus,efficiency:efficiency4}=batchTotals(row,ids.batch,index,all);if(started+waiting<
2)return null;return section("Its batch",facts([["batch",jobsLink({source:label(index.jobs.source,row),batch:job.batch},
job.batch)],["jobs",count(started,"job"),waiting>0&&` started, ${number(waiting)} at the head of the queue`],["cores",number(
cores2)],["memory held",started>0&&size(memory)],["GPUs",gpus>0&&number(gpus)],["efficiency",started?percent(efficiency4):
muted("none has started")]]))}var RESULTS={improved:"improved",unchanged:"unchanged",worse:"worse",too_few_jobs:"not known"};var FIRST_ROWS=10;var COLUMNS=[
{title:"user",value:row=>row.person,cell:row=>jobsLink({user:row.user},row.person)},{title:"result",value:row=>RESULTS[row.
result],cell:row=>el("span",{class:"tag","data-result":row.result},RESULTS[row.result])},{title:"when, and the figures",
value:row=>row.told,cell:row=>row.text,prose:true},{title:"about",value:row=>row.about,wrap:true},{title:"measure",value:row=>row.
measure,csvOnly:true},{title:"before",value:row=>row.before.value,csvOnly:true},{title:"jobs before",value:row=>row.before.
jobs,csvOnly:true},{title:"since",value:row=>row.since.value,csvOnly:true},{title:"jobs since",value:row=>row.since.jobs,
csvOnly:true}];async function toldSection(generation,user){const all=await generation.file("told");const rows=all.filter(
row=>user===void 0||row.user===user);return rows.length>0&&section("Did it help?",table("told",COLUMNS,rows,{csv:user===
void 0,stacked:true,page:FIRST_ROWS}),el("p",{},muted("Before: the four weeks up to the message. Since: the ended jobs t\
hat were submitted after it.")))}var FEW=8;async function jobsPage(generation){const text=setting("q");const[squares,colours,index,ids,columns2,words]=await Promise.
all([generation.squares(),generation.colours(),generation.index(),generation.ids(),generation.figures(),text?generation.
words():void 0]);const terms=parse(text,{nodes:squares.nodes,states:colours.states,index,ids,words});const found=marked(
matchJobs(terms,Strip.of(squares.cores,colours),index.cores,ids.ids.length));const[started,waiting]=[false,true].map(waits=>found.
filter(job=>isWaiting(index,job)===waits));const[name,ended]=[onlyValue(text,"user"),await generation.ended()];const week=name?
await ofUser(ended,name):null;const user=(week?.jobs[0]??week?.rest[0])?.user??(index.jobs.user.names.includes(name)?name:
null);const past=week&&week.jobs.length+week.rest.length>0&&endedJobs(ended,week,{fold:true});const offer=user===null&&await offerJob(
generation,text,!found.length);const folds=user===null?[]:(await generation.file("findings")).folded;const habits=folds.
filter(fold=>fold.ended&&fold.user===user);const lastWeek=past?section("Ended in the last week",stack(past)):null;const down=()=>lastWeek?.
scrollIntoView();return[heading(user===null?"Jobs":`Jobs of ${user}`,lastWeek&&found.length>FEW&&el("button",{type:"butt\
on",click:down},"Go to the ended jobs"),found.length>0&&el("a",{href:address("index.html",{q:text})},"Show on the wall")),
offer&&el("p",{},offer),!found.length&&(past||offer?muted("None runs or waits now."):nothing("No job matches.")),started.
length>0&&figures([percent(meanEfficiency(started,index)),"efficiency"],[number(started.length),started.length===1?"job":
"jobs"],[number(sum(started,columns2.cores)),"cores"],[cost(sum(started,columns2.cost)),"core-hours of cost so far"]),started.
length>0&&await jobTable(generation,"jobs",started),waiting.length>0&&section("At the head of the queue",await jobTable(
generation,"waiting",waiting,{waiting:true})),user!==null&&await toldSection(generation,user),habits.length>0&&section("\
Findings on the last week",await cards(generation,habits)),lastWeek,user!==null&&ledgerNotes(ended.notes)]}var HEALTH={sick:"Jobs run far slower there than elsewhere",failing:"Jobs fail at once there"};var troubleOf=(nodes,row)=>nodes.
troubles[nodes.trouble[row]]??{};var seconds=iso=>Date.parse(iso)/1e3;function when2(iso){const[then,today]=[new Date(iso),
new Date];if(then.getFullYear()!==today.getFullYear())return moment(seconds(iso));const day=then.toDateString()===today.
toDateString()?{}:{day:"numeric",month:"short"};return moment(seconds(iso),{...day,hour:"2-digit",minute:"2-digit"})}function whenAndAge(iso,now){
const age=now-seconds(iso);return el("span",{},when2(iso),age>=60&&muted(` (${duration(age)})`))}var since=({since:since2,
since_basis},now)=>since2?joined([whenAndAge(since2,now),since_basis==="seen"&&muted("seen by mosaic")]," "):muted("unkn\
own");var emptyBy=({empty_by})=>empty_by?`by ${when2(empty_by)} at the latest`:muted("unknown: a job has no known end");
var reason=outage=>joined([outage.reason??muted("no reason given"),outage.cause==="fault"&&muted("(a fault)")]," ");var noteText=({
reason:reason2,by,since:since2})=>joined([reason2,(by||since2)&&muted("(",joined([by,since2&&when2(since2)]),")")]," ");
var transition=({was,state})=>was?`${was} \u2192 ${state}`:`found ${state}`;async function nodePage(generation){const[squares,index]=await Promise.all([generation.squares(),generation.index()]);const name=setting(
"name");const rows=find(index.nodes.names,name);const own=rows.filter(row=>label(squares.nodes.source,row)===setting("so\
urce"));const shown2=await Promise.all((own.length?own:rows).slice(0,20).map(row=>machine(generation,row)));if(shown2.length)
return shown2.flat();return[heading(name||"Node"),nothing(name?"No source reports this machine now.":"Choose a node on t\
he wall.")]}function find(names,name){const wanted2=name.toLowerCase();const where2=test=>[...names.keys()].filter(row=>test(
names[row].toLowerCase()));const exact=where2(each=>each===wanted2);return exact.length?exact:where2(each=>each.startsWith(
`${wanted2}.`)||wanted2.startsWith(`${each}.`))}async function machine(generation,row){const[squares,colours,index,advice,
node,log,ended,nodes,status,reservations]=await Promise.all([generation.squares(),generation.colours(),generation.index(),
generation.advice(),generation.node(row),generation.changes(),generation.ended(),generation.nodes(),generation.status(),
generation.reservations()]);const strip=Strip.of(squares.cores,colours);const runs=strip.runsOf(row);const cores2=some=>some.
reduce((total,run)=>total+strip.millis[run],0)/1e3;const states=strip.states.map((state2,code)=>({state:state2,cores:cores2(
runs.filter(run=>strip.state[run]===code))})).filter(each=>each.cores>0);const gpus=Strip.of(squares.gpus,colours);const working=jobsOn(
index.cores,runs);const jobs=[...new Set([...working,...jobsOn(index.gpus,gpus.runsOf(row)),...nodes.suspended[row]??[]])];
const[state,trouble]=[label(nodes.state,row),troubleOf(nodes,row)];const here={title:"cores here",value:job=>cores2(runs.
filter(run=>jobsOn(index.cores,[run]).includes(job))),format:number};const changes=log.filter(line=>line.nodes.includes(
node.name));const[,failing,lately]=ended.nodes.find(each=>each[0]===row)??[];const onWall=address(node.glidein?"glidein.\
html":"index.html",{q:query({node:node.name})});return[heading(node.name,tag(state),node.glidein&&tag("glidein"),trouble.
health&&tag(trouble.health),el("a",{href:onWall},"Show on the wall")),figures([number(cores2(runs)),"cores"],working.length>
0&&[percent(efficiencyOn(runs,strip,index)),"efficiency of its jobs"],[number(node.load,2),"load"],[size(node.memory),"m\
emory"]),whyOut(trouble,state,node.note,status.time),comingCallout(reservations.filter(each=>each.nodes.includes(node.name))),
failing?failure(index,failing):findingCallout(index,advice.texts[advice.node[row]]),columns(section("About",facts([["cor\
es",joined(states.map(each=>el("span",{},each.state!=="busy"&&swatch(each.state),` ${number(each.cores)} ${each.state}`)))],
["status",node.status],["source",label(squares.nodes.source,row)],["partitions",label(nodes.partitions,row)],["site",node.
site],["threads a core",node.threads>1&&number(node.threads)],["memory given out",share(node,node.memory!==null&&node.memory_free!==
null?node.memory-node.memory_free:null)],["memory in use",share(node,node.memory_used),node.memory_used!==null&&muted(" \
including file cache")]])),section("Recent changes",changes.length?facts(changes.map(told)):muted("None is on record."))),
node.gpus.length>0&&section("GPUs",await gpuTable(generation,node,gpus.first[row])),section("Jobs",jobs.length?await jobTable(
generation,"jobs",jobs,{first:[here]}):muted("No known job is on it.")),lately&&section("Lately ended here",el("p",{},muted(
"In the last week: "),outcomeCounts(ended,lately.outcomes)),endedTable(ended,"ended",lately.lines))]}function failure(index,{
evidence,advice,submit,victims}){const box=callout(new Map(index.findings).get("failing_node")??"",[evidence,submit?advice.
replace(submit,""):advice]);box.append(submit?toCopy(submit):"",el("p",{},muted("All the jobs of "),joined(victims.map(userLink))));
return box}var share=(node,bytes)=>bar(node.memory&&isKnown(bytes)?bytes/node.memory:null,size(bytes));var told=line=>[when2(
line.time),transition(line)," ",muted(joined([line.reason,line.by&&`by ${line.by}`]))];function whyOut({outage,noted},state,note,now){
if(!outage&&!noted)return note&&callout("Note",[note]);const box=callout(outage?"It takes no new jobs":"An operator has \
marked it as out",[]);const said=[outage?.reason,noted?.reason].filter(Boolean);box.append(facts([["reason",outage&&reason(
outage)],["by",outage?.by],["since",outage&&since(outage,now)],["empty",outage&&state==="draining"&&emptyBy(outage)],["o\
perator's note",noted&&noteText(noted)],["note",!said.some(each=>note.includes(each??""))&&note]]));return box}async function gpuTable(generation,node,first){
const[{jobs,gpus},{ids,alias}]=await Promise.all([generation.index(),generation.ids()]);const rows=node.gpus.map((gpu,number2)=>({
...gpu,number:number2,job:gpus.job[first+number2],used:["busy","backfill"].includes(gpu.state)}));const mean=gpu=>gpu.mean&&
gpu.use!==null&&muted("its job's mean");const all=[{title:"GPU",value:gpu=>gpu.number},{title:"model",value:gpu=>gpu.model||
"unknown"},{title:"state",value:gpu=>gpu.state},{title:"use",value:gpu=>gpu.use,cell:gpu=>gpu.used&&joined([bar(gpu.use),
mean(gpu)]," ")},{title:"memory",value:gpu=>size(gpu.memory)},{title:"memory used",value:gpu=>gpu.used?sizeAndPeak(gpu.memory_used,
gpu.memory_peak):""},{title:"job",value:()=>null,cell:({job})=>job>=0&&jobLink(label(jobs.source,job),ids[job],label(alias,
job))},{title:"user",value:()=>null,cell:({job})=>job>=0&&userLink(label(jobs.user,job))}];return table("gpus",all,rows,
{fixed:true})}var SHADES={unknown:"unknown",down:"down",draining:"offline",maintenance:"maintenance",offline:"offline"};var LONGEST_LIST=200;
async function nodesPage(generation){const[status,squares,index,nodes,log]=await Promise.all([generation.status(),generation.
squares(),generation.index(),generation.nodes(),generation.changes()]);const{names}=index.nodes;const[text,state]=[setting(
"q").trim(),setting("state")];const found=await search2(generation,text);const counts=new Uint32Array(nodes.state.names.
length);for(const row of marked(found)){counts[nodes.state.codes[row]]++;if(state&&label(nodes.state,row)!==state)found[row]=
0}const out=Array.from(nodes.first).filter(row=>found[row]);const rows=[...out,...marked(found).filter(row=>nodes.trouble[row]<
0)];const chosen=text||state?new Set(rows.map(row=>names[row])):null;const changes=chosen?log.filter(line=>line.nodes.some(
name=>chosen.has(name))||says(line,text)):log;const{identity,figures:figures2,why}=columnsOf(nodes,squares,names,status.
time);const isUsed=column=>out.some(row=>column.cell?.(row)||column.value(row));const buttons=nodes.state.names.map((name,code)=>(counts[code]>
0||name===state)&&toggle(`${name} (${number(counts[code])})`,name===state,{state:name===state?"":name}));return[heading(
"Nodes",toggles("Only",...buttons)),!rows.length&&nothing(names.length?"No node matches.":"No source reports a node."),out.
length>0&&section(`Out, sick or failing: ${count(out.length,"node")}`,table("out",[...identity.slice(0,2),...why.filter(
isUsed)],out,{page:25,stacked:true})),rows.length>0&&section(chosen?`${count(rows.length,"node")} of ${number(names.length)}`:
`Every node: ${number(rows.length)}`,table("nodes",[...identity,...figures2,...why.map(each=>({...each,csvOnly:true}))],
rows,{page:20,csv:true})),section("Changes of state",changes.length?logTable(changes):muted("None is on record."))]}async function search2(generation,text){
const[squares,colours,index,nodes]=await Promise.all([generation.squares(),generation.colours(),generation.index(),generation.
nodes()]);if(!text)return new Uint8Array(index.nodes.names.length).fill(1);const[ids,searched]=await Promise.all([generation.
ids(),generation.words()]);const known={nodes:squares.nodes,states:[],index,ids,words:searched};const words=({outage,noted,
health})=>[outage?.cause,outage?.reason,outage?.by,noted?.reason,noted?.by,health].join("\n");const texts=[nodes.gpuModel,
nodes.status,{names:nodes.troubles.map(words),codes:nodes.trouble}];return matchNodes(text,known,Strip.of(squares.cores,
colours),nodes.state,texts)}var says=({hostlist,reason:reason2,by},text)=>text!==""&&[hostlist,reason2,by].join("\n").toLowerCase().
includes(text.toLowerCase());function columnsOf(nodes,{nodes:places},names,now){const trouble=row=>troubleOf(nodes,row);
const stateCell=row=>{const[state,{health}]=[label(nodes.state,row),trouble(row)];return joined([state in SHADES&&swatch(
SHADES[state]),state,health&&tag(health)]," ")};const numeric=(title2,values,format=number,unit="")=>({title:title2,value:row=>values[row],
format,unit});const ifHeard=(title2,values)=>({title:title2,value:row=>label(nodes.state,row)==="unknown"||values[row]<0?
null:values[row],format:number});const ofGpus=column=>({...column,cell:row=>nodes.gpus.total[row]>0&&cellText(column,row)});
const ofOutage=(title2,field,cell2)=>({title:title2,value:row=>trouble(row).outage?.[field]??"",cell:row=>{const{outage}=trouble(
row);return outage&&(cell2?cell2(outage,row):outage[field])},csvOnly:!cell2&&field!=="by"});const gpus=[numeric("GPUs",nodes.
gpus.total),ifHeard("GPUs free",nodes.gpus.idle),{title:"GPU model",value:row=>label(nodes.gpuModel,row)}];return{identity:[
{title:"node",value:row=>names[row],cell:row=>nodeLink(names[row],label(places.source,row))},{title:"state",value:row=>label(
nodes.state,row),cell:stateCell},{title:"source",value:row=>label(places.source,row)},{title:"partitions",value:row=>label(
nodes.partitions,row),csvOnly:!nodes.partitions.names.some(Boolean)},{title:"status",value:row=>label(nodes.status,row),
csvOnly:true}],figures:[numeric("cores",nodes.cores),ifHeard("busy",nodes.busy),ifHeard("idle",nodes.idle),numeric("memo\
ry",nodes.memory,size,"bytes"),numeric("memory free",nodes.memoryFree,size,"bytes"),...nodes.gpus.total.some(Boolean)?gpus.
map(ofGpus):[],numeric("load",nodes.load,load2=>number(load2,1)),ifHeard("jobs",nodes.jobs)],why:[{title:"reason",value:row=>[
trouble(row).outage?.reason,HEALTH[trouble(row).health??""]].filter(Boolean).join("; "),cell:row=>{const{outage,health}=trouble(
row);return(outage||health)&&joined([outage&&reason(outage),health&&HEALTH[health]],"; ")},wrap:true},ofOutage("cause","\
cause"),ofOutage("by","by"),ofOutage("since","since",outage=>since(outage,now)),ofOutage("since basis","since_basis"),ofOutage(
"empty","empty_by",(outage,row)=>label(nodes.state,row)==="draining"&&emptyBy(outage)),{title:"note",value:row=>trouble(
row).noted?.reason??"",cell:row=>{const{noted}=trouble(row);return noted&&noteText(noted)},wrap:true}]}}var cellText=({value,
format},row)=>format?format(value(row)):String(value(row));function logTable(lines){const hosts=({nodes,hostlist})=>{if(nodes.
length===1)return nodeLink(hostlist);const shown2=hostlist.length>LONGEST_LIST?`${hostlist.slice(0,LONGEST_LIST)}\u2026`:
hostlist;return el("span",{},shown2,muted(` (${count(nodes.length,"node")})`))};const columns2=[{title:"seen",value:line=>line.
time,cell:line=>when2(line.time)},{title:"change",value:transition},{title:"nodes",value:line=>line.hostlist,cell:hosts,
wrap:true},{title:"reason",value:line=>line.reason??"",wrap:true},{title:"by",value:line=>line.by??"",csvOnly:!lines.some(
line=>line.by)}];return table("changes",columns2,lines,{page:15,csv:true,stacked:true})}var FIRST=8;var toSearch=()=>byId("search").scrollIntoView();async function problemList(generation){const[problems,{time}]=await Promise.
all([generation.file("problems"),generation.status()]);if(!problems.length)return[el("p",{class:"well"},"Nothing is know\
n to be wrong.")];const all=Boolean(setting("problems"));const shown2=all?problems:problems.slice(0,FIRST);return[el("h2",
{},"Problems"),el("ul",{},...shown2.map(problem=>item(problem,time))),problems.length>FIRST&&toggle(`Show all ${number(problems.
length)}`,all,{problems:all?"":"all"})]}function item({severity,acknowledged,text,since:since2,source,hostlist,remedy,note},now){
const level=acknowledged?"acknowledged":severity;const about3=[el("span",{},"since ",whenAndAge(since2,now)),source&&!text.
includes(source)&&source,note,hostlist&&el("a",{href:address("nodes.html",{q:hostlist}),click:toSearch},"list the nodes")];
return el("li",{class:`problem ${level}`},el("b",{class:`level ${level}`},level),el("p",{},text),el("p",{},muted(joined(
[...about3,!acknowledged&&remedy]," \xB7 "))))}function waitCell(usual){return usual?el("span",{title:usual.text},usual.range," ",muted(`(${count(usual.jobs,"job")})`)):
muted("unknown")}async function queuesPage(generation){const{queues,idle,coming}=await generation.file("queues");const activeOnly=isOn("a\
ctive");const all=queues.filter(queue=>queue.active||!activeOnly);const chosen=all.find(queue=>keyOf(queue)===setting("q\
ueue"))??all.find(queue=>queue.waits)??all[0];const top=[heading("Queues",toggles("Show",toggle("active only",activeOnly,
{active:activeOnly?"":"1"}))),el("p",{},`${idle} `,el("a",{href:"free.html"},"What is free")),comingCallout(coming)];if(!chosen)
return[...top,nothing("There is no queue to show.")];const{rows,whys}=await generation.file(`queue-${chosen.shard}`);return[
...top,overview(all,chosen),...inDetail(chosen,rows[queues.indexOf(chosen)],whys)]}var keyOf=({source,word,name})=>[source,
word,name].join("/");var isHeard=({open,running})=>open!==null||running>0;var openness=({open})=>open===null?"unknown":open?
"open":"closed";function overview(all,chosen){const opener=queue=>{const click=()=>change({queue:keyOf(queue)});const attributes={
type:"button",id:`queue-${all.indexOf(queue)}`,class:"opener","aria-pressed":String(queue===chosen),click};return el("bu\
tton",attributes,queue.name||"unnamed")};const waiting=key=>({title:key==="held"?key:"waiting",value:queue=>queue[key],format:number,
cell:queue=>(queue.exact||queue[key]===null?"":"at least ")+number(queue[key])});const columns2=[{title:"name",value:queue=>queue.
name,cell:opener},{title:"kind",value:queue=>queue.word},{title:"source",value:queue=>queue.source},{title:"state",value:openness},
{title:"running",value:queue=>isHeard(queue)?queue.running:null,format:number},{title:"cores",value:queue=>isHeard(queue)?
queue.cores:null,format:number},waiting("pending"),waiting("held"),{title:"note",prose:true,value:({note,gpus,open})=>gpus&&
open!==null?`${number(gpus.busy)} of ${count(gpus.total,"GPU")} busy, ${number(gpus.idle)} free`:note}];return table("qu\
eues",columns2,all,{page:20,csv:true})}function inDetail(queue,rows,whys){const{source}=queue;const name=row=>joined([row.
count>1&&row.batch?jobsLink({source,batch:row.batch},shortId(row.batch)):jobLink(source,row.id,row.alias),row.name&&muted(
row.name.slice(0,40))]," ");const common=[{title:"job",value:row=>row.alias||row.id,cell:name},{title:"name",value:row=>row.
name,csvOnly:true},{title:"user",value:row=>row.user,cell:row=>userLink(row.user)},{title:"state",value:row=>row.state},
{title:"jobs",value:row=>row.count,format:number},{title:"cores",value:row=>row.cores,format:number},{title:"GPUs",value:row=>row.
gpus,format:number}];const usual=row=>row.place?whys[row.why].usual:null;const isBlank=({title:title2})=>title2==="state"||
title2==="GPUs"&&!rows.waits.some(row=>row.gpus);const waits=[...common.map(column=>({...column,csvOnly:column.csvOnly||
isBlank(column)})),{title:"place",value:row=>row.place,format:place=>place?number(place):""},{title:"has waited",value:row=>row.
seconds,format:duration,unit:"s"},{title:"estimated start",value:({expected})=>expected?new Date(expected*1e3).toISOString():
"",cell:({expected})=>Boolean(expected)&&moment(expected,SOON),csvOnly:!rows.waits.some(row=>row.expected)},{title:"usua\
l wait",value:row=>usual(row)?.range??"",cell:row=>usual(row)&&waitCell(usual(row)),csvOnly:!rows.waits.some(usual)},{title:"\
why",value:row=>whys[row.why].lines.join(" "),prose:true}];const runs=[...common,{title:"has run",value:row=>row.seconds,
format:duration,unit:"s"},{title:"of its time limit",value:row=>row.progress,format:percent,cell:row=>bar(row.progress)}];
const rest=more=>more>0&&el("p",{class:"table-foot"},`And ${count(more,"more job")}.`);const noneWaits=muted(queue.pending===
null?"What waits is not known.":"Nothing waits.");return[heading(queue.name||"unnamed",tag(queue.word),tag(openness(queue)),
muted(source)),section(`Waiting: the head of the queue in ${queue.order}`,queue.waits?table("waiting",waits,rows.waits,{
fixed:true,page:15,csv:true,stacked:true}):!queue.more_waiting&&noneWaits,rest(queue.more_waiting)),section("Running",queue.
runs?table("runs",runs,rows.runs,{sort:"-cores",page:15,csv:true}):muted(isHeard(queue)?"Nothing runs.":"What runs is no\
t known."),rest(queue.more_running))]}var KEYS=["user","group","type","site"];var TOP=5;async function usersPage(generation){const{cube,top,costliest}=await generation.
file("usage");const asked2=KEYS.filter(key=>setting("by").split(",").includes(key));const by=asked2.length?asked2:["user"];
const rows=regrouped(cube,by);const button=key=>toggle(key,by.includes(key),{by:KEYS.filter(each=>by.includes(each)!==(each===
key)).join()});const told2=await toldSection(generation);if(!rows.length)return[heading("Users and groups"),nothing("No \
running job is known."),told2];return[heading("Users and groups"),el("div",{class:"columns narrow"},leaders("Costliest f\
indings now, in core-hours",costliest,cost,"None so far."),leaders("Most cores",top.cores,number),leaders("Most memory",
top.memory,size),leaders("Most GPUs",top.gpus,number)),told2,toggles("A row for each",...KEYS.map(button)),table("usage",
[...by.map(keyColumn),...FIGURES2],rows,{sort:"-cost",csv:true}),costNote("Here it covers the jobs that run now, since e\
ach began, and the bad habits in the last week's ended jobs. What other jobs wasted before they ended is only in History\
.")]}function regrouped({names,keys,sums},by){const rows=new Map;const amounts=Object.entries(sums);for(const cell2 of sums.
jobs.keys()){const id=by.map(key=>keys[key][cell2]).join();const row=rows.get(id)??{of:Object.fromEntries(by.map(key=>[key,
names[key][keys[key][cell2]]])),sums:{}};for(const[name,values]of amounts)row.sums[name]=(row.sums[name]??0)+values[cell2];
rows.set(id,row)}return[...rows.values()].sort((a,b)=>b.sums.cores-a.sums.cores)}var keyColumn=key=>({title:key,value:({
of})=>of[key],cell:({of,sums})=>jobsLink(sums.jobs||!of.user?of:{user:of.user},of[key]||`no ${key}`)});var efficiency3=({
sums})=>sums.used_cores/sums.judged_cores;var FIGURES2=[{title:"cost",value:({sums})=>sums.cost,format:cost,unit:"core-h\
ours"},{title:"jobs",value:({sums})=>sums.jobs,format:number},{title:"cores",value:({sums})=>sums.cores,format:number},{
title:"efficiency",value:efficiency3,format:percent,cell:row=>bar(efficiency3(row))},{title:"cores covered",value:({sums})=>sums.
judged_cores/sums.busy_cores,format:percent},{title:"unused core-hours",value:({sums})=>sums.judged_cores&&sums.wall_jobs?
sums.wasted_core_hours:null,format:hours=>number(hours,1)},{title:"wall time",value:({sums})=>sums.wall_jobs?Math.round(
sums.wall_seconds):null,format:duration,unit:"s"},{title:"CPU time",value:({sums})=>sums.cpu_jobs?Math.round(sums.cpu_seconds):
null,format:duration,unit:"s"},{title:"memory",value:({sums})=>sums.memory_jobs?sums.memory:null,format:size,unit:"bytes"},
{title:"GPUs",value:({sums})=>sums.gpus,format:number}];function leaders(title2,holders,format,none="Nobody holds any."){
const rows=holders.slice(0,TOP).flatMap(({user,amount,share:share2})=>[el("dt",{},userLink(user)),el("dd",{},bar(amount/
holders[0].amount,format(amount)),muted(percent(share2)))]);return section(title2,rows.length?el("dl",{class:"facts lead\
ers"},...rows):muted(none))}var PAGES={findings:findingsPage,history:historyPage,job:jobPage,jobs:jobsPage,node:nodePage,nodes:nodesPage,queues:queuesPage,
users:usersPage};var page=document.documentElement.dataset.page??"";var siteTitle=document.querySelector("h1")?.textContent;
var latest=null;var requests=0;async function draw(){const[generation,request]=[latest,++requests];if(!generation)return;
const[status,content,problems]=await Promise.all([generation.status(),PAGES[page](generation),page==="nodes"&&problemList(
generation)]);if(request!==requests)return;showFragments(status.fragments.all,page);keepingFocus(()=>fill(byId("content"),
...content));if(problems)keepingFocus(()=>fill(byId("problems"),...problems));document.title=`${document.querySelector("\
#content h2")?.textContent} \xB7 ${siteTitle}`}if(["jobs","nodes","findings"].includes(page))bindSearch(byId("search",HTMLInputElement));
addEventListener("popstate",()=>draw().catch(console.warn));follow(generation=>{latest=generation;return draw()});})();
